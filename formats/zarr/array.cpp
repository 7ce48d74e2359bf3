#include "formats/zarr/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/filter_chain.hpp"
#include "formats/storage/input_file.hpp"
#include "formats/zarr/chunk_files.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

using Kind = SampleType::Kind;

/// So much of a file is still in the cache when it is decoded.
constexpr Bytes piece_bytes = 1_MiB;

/// The distance between neighbours along each axis of a stored chunk, in values.
Extent stored_strides(const ArrayMetadata& array) {
  Extent strides(array.chunk.size());
  std::size_t stride = 1;
  for (std::size_t place = strides.size(); place-- > 0;) {
    strides[array.order[place]] = stride;
    stride *= array.chunk[array.order[place]];
  }
  return strides;
}

std::size_t offset_of(const Extent& index, const Extent& strides) {
  std::size_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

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
  ItemChunks(const Array& array, Items items)
      : files_(array),
        array_(files_.metadata()),
        chain_{array_.codecs, array_.type.size, product(array_.chunk) * array_.type.size},
        is_half_(items == Items::as_numbers && array_.type.kind == Kind::real && array_.type.size == 2),
        is_rearranged_(is_half_ || !std::ranges::is_sorted(array_.order)),
        layout_{array_.extent, array_.chunk, {array_.type.kind, is_half_ ? 4 : array_.type.size}},
        fill_(fill_item(array_)) {
    if (items == Items::as_numbers && array_.type.kind == Kind::boolean)
      layout_.sample.kind = SampleType::Kind::unsigned_integer;
    if (!is_half_) return;
    std::array<std::byte, sizeof(float)> fill{};
    convert_samples(std::as_bytes(std::span(fill_)).data(), {Kind::real, 2}, 1, fill.data());
    fill_.assign(reinterpret_cast<const char*>(fill.data()), fill.size());
  }

  const std::string& name() const override { return files_.name(); }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override {
    return {std::max(buffers() * buffer_bytes(), files_.index_bytes()),
            chain_.codec_bytes() + files_.kept_bytes()};
  }

  bool is_stored(const Extent& index) const override {
    return files_.naming_failures(index, [&] { return files_.is_stored(index); });
  }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    values = values.first(layout_.chunk_bytes());
    if (files_.naming_failures(index, [&] { return read_stored(index, values, scratch); })) return true;
    fill_with(std::as_bytes(std::span(fill_)), values);
    return false;
  }

 private:
  bool decodes_into_values() const {
    return !is_rearranged_ && !array_.codecs.empty() && !array_.codecs[0].is_checksum();
  }
  /// What zarr-python writes by default needs no room for the chunk as it is stored. From a server, each
  /// piece would wait for a request.
  bool decodes_in_pieces() const {
    return !files_.is_remote() && !is_rearranged_ && array_.codecs.size() == 1 &&
           array_.codecs[0] == Filter::zstd && chain_.largest_encoded() > piece_bytes;
  }
  Bytes buffer_bytes() const {
    return decodes_in_pieces() ? piece_bytes : round_up(chain_.largest_encoded(), cache_line);
  }
  std::size_t buffers() const {
    if (array_.codecs.empty() && !is_rearranged_) return 0;
    return chain_.copies() > (decodes_into_values() ? 1U : 0U) ? 2 : 1;
  }

  bool read_in_pieces(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const {
    const std::span<std::byte> room = scratch.first(piece_bytes);
    std::optional<ObjectPart> part = files_.read_part(index, 0, room, scratch);
    if (!part) return false;
    Bytes done = 0;
    const auto next_piece = [&]() -> std::span<const std::byte> {
      if (done > 0) part = files_.read_part(index, done, room, scratch);
      const Bytes size = part.value_or(ObjectPart{}).size;
      done += size;
      return room.first(size);
    };
    expect_decoded_size(decompress_zstd_pieces(next_piece, values), chain_.chunk_bytes);
    return true;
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
    Extent line(strides.size());
    for (std::size_t left = product(array_.chunk) / length; left > 0; --left) {
      const std::byte* start = stored + offset_of(line, strides) * array_.type.size;
      for (std::size_t index = 0; index < length; ++index) visit(start + index * step);
      for (std::size_t axis = line.size(); axis-- > 1 && ++line[axis - 1] == array_.chunk[axis - 1];)
        line[axis - 1] = 0;
    }
  }

  ChunkFiles files_;
  const ArrayMetadata& array_;
  FilterChain chain_;
  bool is_half_;
  bool is_rearranged_;
  ArrayLayout layout_;
  /// As it is handed over.
  std::string fill_;
};

// Small arrays are read whole, outside the budget.

constexpr std::size_t most_texts = std::size_t{1} << 16U;
constexpr Bytes most_text_bytes = 4_MiB;

std::uint32_t word_at(const std::byte* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

std::string text_of(std::span<const std::byte> bytes, SampleType type) {
  std::string text;
  if (type.kind == Kind::wide_text) {
    for (Bytes at = 0; at < bytes.size(); at += 4) {
      const std::uint32_t code = word_at(&bytes[at]);
      append_utf8(text, type.swapped ? __builtin_bswap32(code) : code);
    }
  } else {
    text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return text.erase(text.find_last_not_of('\0') + 1);
}

/// Text of variable length starts with the number of values, and each value with its length.
std::vector<std::string> texts_in(std::span<const std::byte> bytes, SampleType type, std::size_t count) {
  const auto take = [&](Bytes size) {
    if (size > bytes.size()) throw Error("it ends within its text");
    return std::exchange(bytes, bytes.subspan(size)).first(size);
  };
  const auto take_count = [&] { return word_at(take(4).data()); };
  const bool is_variable = type == variable_text;
  if (is_variable && take_count() != count) throw Error("it has not as many texts as its shape says");
  if (!is_variable) expect_decoded_size(bytes.size(), count * type.size);
  std::vector<std::string> texts(count);
  for (std::string& text : texts) text = text_of(take(is_variable ? take_count() : type.size), type);
  return texts;
}

}  // namespace

std::unique_ptr<ChunkSource> open_chunks(const Array& array, Items items) {
  const SampleType type = array.metadata.type;
  if (items == Items::as_numbers ? !type.is_numeric() : type == variable_text)
    throw Error(fmt::format("{} does not hold numbers that can be used: its type is {}", array.name,
                            type_name(type)));
  return std::make_unique<ItemChunks>(array, items);
}

bool is_short_text(const ArrayMetadata& array) {
  const std::size_t count = std::max(product(array.extent), product(array.chunk));
  return array.type.is_text() && count <= most_texts && count * array.type.size <= most_text_bytes;
}

std::vector<std::string> read_texts(const Array& array) {
  const ArrayMetadata& metadata = array.metadata;
  if (!metadata.type.is_text()) throw Error(fmt::format("{} does not hold text", array.name));
  const auto require_small = [&](bool is_small) {
    if (is_small) return;
    throw Error(fmt::format("{}, or a chunk of it, has too much text: over {} values or {} MiB", array.name,
                            most_texts, most_text_bytes / 1_MiB));
  };
  const std::size_t count = product(metadata.chunk);
  require_small(is_short_text(metadata));
  const ChunkFiles files(array);
  const FilterChain chain{.filters = metadata.codecs, .chunk_bytes = most_text_bytes};
  // Not cleared, so their pages cost nothing until they are used.
  const Bytes room = std::max(chain.largest_encoded(), files.index_bytes());
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(2 * room);
  const FilterChain::Buffers buffers{{{&memory[0], room}, {&memory[room], room}}};
  const Extent strides = stored_strides(metadata);
  const ArrayLayout layout{metadata.extent, metadata.chunk};
  std::vector<std::string> values(product(metadata.extent));
  Bytes total = 0;
  for (std::size_t number = 0; number < layout.grid().count(); ++number) {
    const Extent index = layout.grid().index(number);
    const std::vector<std::string> chunk = files.naming_failures(index, [&] {
      const std::optional<Bytes> stored = files.read(index, buffers[0], buffers[0]);
      return stored ? texts_in(chain.decode(buffers, *stored), metadata.type, count)
                    : std::vector<std::string>();
    });
    const Box part = layout.covered_by(index);
    for (std::size_t item = 0; item < part.count(); ++item) {
      std::string& value = values[Box::whole(metadata.extent).ordinal(part.index(item))];
      value = chunk.empty() ? metadata.fill : chunk[offset_of(Box::whole(part.size).index(item), strides)];
      total += value.size();
      require_small(total <= most_text_bytes);
    }
  }
  return values;
}

}  // namespace sinoflow::inline formats::zarr
