#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/storage/bulk_file.hpp"
#include "formats/storage/temporary_file.hpp"

namespace sinoflow::inline formats {

/// Plain chunks in a temporary file, first written and then read.
class SpilledArray : public ChunkSource, public ChunkSink {
 public:
  /// What it leases.
  static Bytes cost(const ArrayLayout& layout) { return Buffer::cost(divide_up(layout.grid().count(), 8)); }

  SpilledArray(ArrayLayout layout, const std::filesystem::path& folder, MemoryBudget& budget)
      : layout_(std::move(layout)),
        grid_(layout_.grid()),
        stride_(round_up(layout_.chunk_bytes(), layout_.chunk_bytes() >= 64_KiB ? io_alignment : 1)),
        temporary_(folder, TemporaryFile::Use::scratch),
        name_("the temporary file in " + folder.string()),
        file_(temporary_.path(), name_),
        written_(budget, "spill", cost(layout_)) {
    std::ranges::fill(written_.bytes(), std::byte{});
    // Writes that lengthen a file would take turns.
    std::error_code ignored;
    std::filesystem::resize_file(temporary_.path(), grid_.count() * stride_, ignored);
  }

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override { return {}; }

  bool read(const Extent& index, std::span<std::byte> values,
            std::span<std::byte> /*scratch*/) const override {
    const std::size_t ordinal = grid_.ordinal(index);
    if ((byte_of(ordinal) & bit_of(ordinal)) == 0) {
      std::ranges::fill(values, std::byte{});
      return false;
    }
    file_.read(ordinal * stride_, values);
    return true;
  }

  void write(const Extent& index, std::span<const std::byte> values,
             std::span<std::byte> /*scratch*/) override {
    const std::size_t ordinal = grid_.ordinal(index);
    file_.write(ordinal * stride_, values);
    byte_of(ordinal) |= bit_of(ordinal);
  }

 private:
  static std::uint8_t bit_of(std::size_t ordinal) { return 1U << (ordinal % 8); }
  std::atomic_ref<std::uint8_t> byte_of(std::size_t ordinal) const {
    return std::atomic_ref(written_.as<std::uint8_t>()[ordinal / 8]);
  }

  ArrayLayout layout_;
  Box grid_;
  Bytes stride_;
  TemporaryFile temporary_;
  std::string name_;

  mutable BulkFile file_;
  /// A bit for each chunk.
  Buffer written_;
};

}  // namespace sinoflow::inline formats
