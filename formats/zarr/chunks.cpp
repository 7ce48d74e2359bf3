#include "formats/zarr/chunks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/filter_chain.hpp"
#include "formats/storage/input_file.hpp"
#include "formats/zarr/chunk_files.hpp"
#include "formats/zarr/strides.hpp"

namespace sinoflow::zarr {
namespace {

using Kind = SampleType::Kind;

/// So much of a file is still in the cache when it is decoded.
constexpr Bytes piece_bytes = 1_MiB;

/// The fill value as an item: the metadata hold a text unpadded, and in UTF-8.
std::string fill_item(const ArrayMetadata& array) {
  std::string item = array.fill;
  if (array.type.kind == Kind::wide_text) {
    std::u32string codes;
    for (const char letter : array.fill) {
      const auto unit = static_cast<unsigned char>(letter);
      const int ones = std::countl_one(unit);
      if (ones != 1 || codes.empty()) codes.push_back(0);
      codes.back() = codes.back() << 6U | (unit & (0x7FU >> static_cast<unsigned>(ones)));
    }
    item.assign(reinterpret_cast<const char*>(codes.data()), codes.size() * sizeof(char32_t));
  }
  item.resize(array.type.size);
  return item;
}

class ItemChunks : public ChunkSource {
 public:
  ItemChunks(const std::filesystem::path& folder, std::string name, const ArrayMetadata& array, Items items)
      : name_(std::move(name)),
        array_(array),
        files_(folder, array),
        chain_{array.codecs, array.type.size, product(array.chunk) * array.type.size},
        is_half_(items == Items::as_numbers && array.type.kind == Kind::real && array.type.size == 2),
        is_rearranged_(is_half_ || !std::ranges::is_sorted(array.order)),
        layout_{array.extent, array.chunk, {array.type.kind, is_half_ ? 4 : array.type.size}} {
    if (items == Items::as_numbers && array.type.kind == Kind::boolean)
      layout_.sample.kind = SampleType::Kind::unsigned_integer;
    array_.fill = fill_item(array);
    if (!is_half_) return;
    std::array<std::byte, sizeof(float)> fill{};
    convert_samples(std::as_bytes(std::span(array_.fill)).data(), {Kind::real, 2}, 1, fill.data());
    array_.fill.assign(reinterpret_cast<const char*>(fill.data()), fill.size());
  }

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return std::max(buffers() * buffer_bytes(), files_.index_bytes()); }
  Bytes codec_bytes() const override { return chain_.codec_bytes(); }

  bool is_stored(const Extent& index) const override {
    return files_.naming_failures(name_, index, [&] { return files_.is_stored(index); });
  }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    values = values.first(layout_.chunk_bytes());
    if (files_.naming_failures(name_, index, [&] { return read_stored(index, values, scratch); }))
      return true;
    fill_with(std::as_bytes(std::span(array_.fill)), values);
    return false;
  }

 private:
  bool decodes_into_values() const {
    return !is_rearranged_ && !array_.codecs.empty() && !array_.codecs[0].is_checksum();
  }
  /// What zarr-python writes by default needs no room for the chunk as it is stored.
  bool decodes_in_pieces() const {
    return !is_rearranged_ && array_.codecs.size() == 1 && array_.codecs[0] == Filter::zstd &&
           chain_.largest_encoded() > piece_bytes;
  }
  Bytes buffer_bytes() const {
    return decodes_in_pieces() ? piece_bytes : round_up(chain_.largest_encoded(), cache_line);
  }
  std::size_t buffers() const {
    if (array_.codecs.empty() && !is_rearranged_) return 0;
    return chain_.copies() > (decodes_into_values() ? 1U : 0U) ? 2 : 1;
  }

  bool read_in_pieces(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const {
    return files_.open(index, scratch, [&](const InputFile& file, ChunkFiles::Place rest) {
      const auto next_piece = [&]() -> std::span<const std::byte> {
        const std::span<std::byte> piece = scratch.first(std::min(rest.size, piece_bytes));
        file.read(rest.offset, piece);
        rest = {rest.offset + piece.size(), rest.size - piece.size()};
        return piece;
      };
      expect_decoded_size(decompress_zstd_pieces(next_piece, values), chain_.chunk_bytes);
    });
  }

  bool read_stored(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const {
    if (decodes_in_pieces()) return read_in_pieces(index, values, scratch);
    const std::span<std::byte> first = buffers() > 0 ? scratch.first(buffer_bytes()) : values;
    const std::span<std::byte> second = buffers() > 1 ? scratch.subspan(first.size(), first.size()) : values;
    const std::optional<Bytes> stored = files_.read(index, first, scratch);
    if (!stored) return false;
    if (is_rearranged_) {
      const std::span<const std::byte> plain = chain_.decode({first, second}, *stored);
      expect_decoded_size(plain.size(), chain_.chunk_bytes);
      rearrange(plain.data(), values.data());
    } else {
      chain_.decode_into(values, {first, second}, *stored);
    }
    if (array_.type.swapped && !is_half_) swap_bytes(values, layout_.sample);
    return true;
  }

  void rearrange(const std::byte* stored, std::byte* values) const {
    const auto put = [&values](const void* item, Bytes size) {
      std::memcpy(values, item, size);
      values += size;
    };
    if (is_half_) {
      return in_order(stored, [&](const std::byte* item) {
        convert_samples(item, array_.type, 1, values);
        values += sizeof(float);
      });
    }
    // The usual sizes are copied without a call.
    switch (const Bytes size = array_.type.size) {
      case 2: return in_order(stored, [&](const std::byte* item) { put(item, 2); });
      case 4: return in_order(stored, [&](const std::byte* item) { put(item, 4); });
      case 8: return in_order(stored, [&](const std::byte* item) { put(item, 8); });
      default: return in_order(stored, [&](const std::byte* item) { put(item, size); });
    }
  }

  /// Visits the stored items, the array's last axis fastest.
  template <class Visit>
  void in_order(const std::byte* stored, const Visit& visit) const {
    const Extent strides = stored_strides(array_);
    const std::size_t length = strides.empty() ? 1 : array_.chunk.back();
    const Bytes step = strides.empty() ? 0 : strides.back() * array_.type.size;
    Extent line(strides.empty() ? 0 : strides.size() - 1);
    do {
      const std::byte* start = stored + offset_of(line, strides) * array_.type.size;
      for (std::size_t index = 0; index < length; ++index) visit(start + index * step);
    } while (advance(line, array_.chunk));
  }

  std::string name_;
  /// With the fill value as it is handed over.
  ArrayMetadata array_;
  ChunkFiles files_;
  FilterChain chain_;
  bool is_half_;
  bool is_rearranged_;
  ArrayLayout layout_;
};

}  // namespace

std::unique_ptr<ChunkSource> open_chunks(const std::filesystem::path& folder, std::string name,
                                         const ArrayMetadata& array, Items items) {
  return std::make_unique<ItemChunks>(folder, std::move(name), array, items);
}

}  // namespace sinoflow::zarr
