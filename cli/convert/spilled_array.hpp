#pragma once

#include <mutex>

#include "formats/arrays/chunked_array.hpp"
#include "runtime/core/buffer.hpp"
#include "stores/bulk_file.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {

/// Plain chunks in a temporary file, first written and then read.
class SpilledArray : public ChunkSource, public ChunkSink {
 public:
  SpilledArray(ArrayLayout layout, const std::filesystem::path& folder, MemoryBudget& budget);

  /// What one leases: a bit for each chunk.
  static Bytes memory_for(const ArrayLayout& layout);

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return 0; }
  Bytes codec_bytes() const override { return 0; }
  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override;
  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override;

 private:
  std::size_t ordinal_of(const Extent& index) const;

  ArrayLayout layout_;
  Bytes stride_;
  TemporaryFile temporary_;
  std::string name_;
  mutable std::mutex mutex_;
  mutable BulkFile file_;
  Buffer written_;
};

}  // namespace sinoflow
