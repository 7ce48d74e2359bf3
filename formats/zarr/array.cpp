#include "formats/zarr/array.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "formats/compression.hpp"
#include "formats/float16.hpp"
#include "formats/input_file.hpp"
#include "formats/zarr/chunk_files.hpp"
#include "formats/zarr/codec_chain.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::zarr {
namespace {

using Kind = DataType::Kind;

// Small arrays are read whole, outside the budget.
constexpr std::size_t most_numbers = std::size_t{1} << 22U;
constexpr std::size_t most_texts = std::size_t{1} << 16U;
constexpr Bytes most_text_bytes = 4_MiB;

/// So much of a file is still in the cache when it is decoded.
constexpr Bytes piece_bytes = 1_MiB;

/// Steps through a box, the last axis fastest. Returns false after its last index.
bool advance(Extent& index, const Extent& box) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < box[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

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

/// Calls `read(index)` for each chunk, and then `take(place in the array, index in the chunk)` for its
/// values.
template <class Read, class Take>
void for_each_value(const ArrayMetadata& array, const Read& read, const Take& take) {
  if (product(array.extent) == 0) return;
  const std::size_t rank = array.extent.size();
  Extent grid(rank);
  Extent box(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    grid[axis] = divide_up(array.extent[axis], array.chunk[axis]);
  Extent chunk(rank);
  do {
    read(chunk);
    for (std::size_t axis = 0; axis < rank; ++axis)
      box[axis] = std::min(array.chunk[axis], array.extent[axis] - chunk[axis] * array.chunk[axis]);
    Extent inner(rank);
    do {
      std::size_t place = 0;
      for (std::size_t axis = 0; axis < rank; ++axis)
        place = place * array.extent[axis] + chunk[axis] * array.chunk[axis] + inner[axis];
      take(place, inner);
    } while (advance(inner, box));
  } while (advance(chunk, grid));
}

template <class T>
T load(const std::byte* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class Word>
Word swapped(Word word) {
  return static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
}

/// Gives the failures of `action` the names of the chunk and its file.
template <class Action>
auto naming_chunk(const std::string& array, const ChunkFiles& files, const Extent& index,
                  const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(fmt::format("chunk ({}) of {}, in the file {}, is damaged: {}", fmt::join(index, ", "), array,
                            files.file_of(index).string(), error.what()));
  }
}

void expect_size(Bytes size, Bytes expected) {
  if (size != expected)
    throw Error(
        fmt::format("it is truncated or corrupt, with {} bytes of values and not {}", size, expected));
}

/// The fill value as an item: the metadata hold a text unpadded, and in UTF-8.
std::string fill_item(const ArrayMetadata& array) {
  std::string item = array.fill;
  if (array.type.kind == Kind::fixed_utf32) {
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

class ItemChunks : public Chunks {
 public:
  ItemChunks(const std::filesystem::path& folder, std::string name, const ArrayMetadata& array, Items items)
      : name_(std::move(name)),
        array_(array),
        plain_bytes_(product(array.chunk) * array.type.size),
        files_(folder, array),
        chain_(array.codecs, plain_bytes_),
        is_half_(items == Items::as_numbers && array.type.kind == Kind::real && array.type.size == 2),
        is_rearranged_(is_half_ || !std::ranges::is_sorted(array.order)),
        layout_{array.extent, array.chunk, {kind_of(array.type, items), is_half_ ? 4 : array.type.size}} {
    array_.fill = fill_item(array);
    if (!is_half_) return;
    const float fill = widened(load<std::uint16_t>(reinterpret_cast<const std::byte*>(array.fill.data())));
    array_.fill.assign(reinterpret_cast<const char*>(&fill), sizeof fill);
  }

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return std::max(buffers() * buffer_bytes(), files_.index_bytes()); }
  Bytes codec_bytes() const override { return chain_.codec_bytes(); }

  bool is_stored(const Extent& index) const override {
    return naming_chunk(name_, files_, index, [&] { return files_.is_stored(index); });
  }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    values = values.first(layout_.chunk_bytes());
    if (naming_chunk(name_, files_, index, [&] { return read_stored(index, values, scratch); })) return true;
    fill_with(std::as_bytes(std::span(array_.fill)), values);
    return false;
  }

 private:
  static SampleType::Kind kind_of(DataType type, Items items) {
    using Item = SampleType::Kind;
    switch (type.kind) {
      case Kind::boolean: return items == Items::as_stored ? Item::boolean : Item::unsigned_integer;
      case Kind::unsigned_integer: return Item::unsigned_integer;
      case Kind::signed_integer: return Item::signed_integer;
      case Kind::real: return Item::real;
      case Kind::complex: return Item::complex;
      case Kind::fixed_bytes: return Item::text;
      default: return Item::wide_text;
    }
  }

  bool decodes_into_values() const { return !is_rearranged_ && chain_.ends_with_copy(); }
  /// What zarr-python writes by default needs no room for the chunk as it is stored.
  bool decodes_in_pieces() const {
    return !is_rearranged_ && chain_.is_only_zstd() && chain_.largest_stored() > piece_bytes;
  }
  Bytes buffer_bytes() const {
    return decodes_in_pieces() ? piece_bytes : round_up(chain_.largest_stored(), cache_line);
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
      expect_size(decompress_zstd_pieces(next_piece, values), plain_bytes_);
    });
  }

  bool read_stored(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const {
    if (decodes_in_pieces()) return read_in_pieces(index, values, scratch);
    const std::span<std::byte> first = buffers() > 0 ? scratch.first(buffer_bytes()) : values;
    const std::span<std::byte> second = buffers() > 1 ? scratch.subspan(first.size(), first.size()) : values;
    const std::optional<Bytes> stored = files_.read(index, first, scratch);
    if (!stored) return false;
    const std::span<const std::byte> plain =
        chain_.decode({first, second}, *stored, values.first(decodes_into_values() ? values.size() : 0));
    expect_size(plain.size(), plain_bytes_);
    if (is_rearranged_) {
      rearrange(plain.data(), values.data());
    } else if (plain.data() != values.data()) {
      std::ranges::copy(plain, values.begin());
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
        const auto half = load<std::uint16_t>(item);
        const float value = widened(array_.type.swapped ? swapped(half) : half);
        put(&value, sizeof value);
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
  Bytes plain_bytes_;
  ChunkFiles files_;
  CodecChain chain_;
  bool is_half_;
  bool is_rearranged_;
  ArrayLayout layout_;
};

std::string text_of(std::span<const std::byte> bytes, DataType type) {
  std::string text;
  if (type.kind == Kind::fixed_utf32) {
    for (Bytes at = 0; at < bytes.size(); at += 4) {
      const auto code = load<std::uint32_t>(&bytes[at]);
      append_utf8(text, type.swapped ? swapped(code) : code);
    }
  } else {
    text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return text.erase(text.find_last_not_of('\0') + 1);
}

/// Text of variable length starts with the number of values, and each value with its length.
std::vector<std::string> texts_in(std::span<const std::byte> bytes, DataType type, std::size_t count) {
  const auto take = [&](Bytes size) {
    if (size > bytes.size()) throw Error("it ends within its text");
    return std::exchange(bytes, bytes.subspan(size)).first(size);
  };
  const auto take_count = [&] { return load<std::uint32_t>(take(4).data()); };
  const bool is_variable = type.kind == Kind::variable_text;
  if (is_variable && take_count() != count) throw Error("it has not as many texts as its shape says");
  if (!is_variable) expect_size(bytes.size(), count * type.size);
  std::vector<std::string> texts(count);
  for (std::string& text : texts) text = text_of(take(is_variable ? take_count() : type.size), type);
  return texts;
}

/// Its pages cost nothing until they are used.
class Untouched {
 public:
  explicit Untouched(Bytes size) : memory_(std::allocator<std::byte>().allocate(size), size) {}
  Untouched(const Untouched&) = delete;
  Untouched& operator=(const Untouched&) = delete;
  ~Untouched() { std::allocator<std::byte>().deallocate(memory_.data(), memory_.size()); }

  std::span<std::byte> bytes() const { return memory_; }

 private:
  std::span<std::byte> memory_;
};

}  // namespace

Array::Array(std::filesystem::path folder, std::string name, ArrayMetadata metadata, Value attributes)
    : folder_(std::move(folder)),
      name_(std::move(name)),
      metadata_(std::move(metadata)),
      attributes_(std::move(attributes)) {}

std::size_t Array::size() const { return product(extent()); }

std::unique_ptr<Chunks> Array::chunks(Items items) const {
  if (items == Items::as_numbers ? !is_numeric() : metadata_.type.kind == Kind::variable_text)
    throw Error(fmt::format("{} does not hold numbers that can be used: its type is {}", name_,
                            metadata_.type.name()));
  return std::make_unique<ItemChunks>(folder_, name_, metadata_, items);
}

bool Array::is_short_text() const {
  const std::size_t count = std::max(size(), product(metadata_.chunk));
  return metadata_.type.is_text() && count <= most_texts && count * metadata_.type.size <= most_text_bytes;
}

std::vector<double> Array::numbers(std::size_t* absent) const {
  const std::unique_ptr<Chunks> source = chunks();
  if (std::max(size(), product(metadata_.chunk)) > most_numbers)
    throw Error(
        fmt::format("{}, or a chunk of it, is too long for a list: over {} values", name_, most_numbers));
  const SampleType sample = source->layout().sample;
  const Untouched chunk(source->layout().chunk_bytes());
  const Untouched scratch(source->scratch_bytes());
  ArrayMetadata handed_over = metadata_;
  std::ranges::sort(handed_over.order);
  const Extent strides = stored_strides(handed_over);
  std::vector<double> values(size());
  const auto read = [&](const Extent& index) {
    if (!source->read(index, chunk.bytes(), scratch.bytes()) && absent != nullptr) ++*absent;
  };
  for_each_value(metadata_, read, [&](std::size_t place, const Extent& inner) {
    values[place] = number_at(&chunk.bytes()[offset_of(inner, strides) * sample.size], sample);
  });
  return values;
}

std::vector<std::string> Array::texts() const {
  if (!metadata_.type.is_text()) throw Error(fmt::format("{} does not hold text", name_));
  const auto require_small = [&](bool is_small) {
    if (is_small) return;
    throw Error(fmt::format("{}, or a chunk of it, has too much text: over {} values or {} MiB", name_,
                            most_texts, most_text_bytes / 1_MiB));
  };
  const std::size_t count = product(metadata_.chunk);
  require_small(is_short_text());
  const ChunkFiles files(folder_, metadata_);
  const CodecChain chain(metadata_.codecs, most_text_bytes);
  const Untouched first(std::max(chain.largest_stored(), files.index_bytes()));
  const Untouched second(chain.largest_stored());
  const Extent strides = stored_strides(metadata_);
  std::vector<std::string> chunk;
  const auto read = [&](const Extent& index) {
    chunk = naming_chunk(name_, files, index, [&] {
      const std::optional<Bytes> stored = files.read(index, first.bytes(), first.bytes());
      if (!stored) return std::vector<std::string>();
      return texts_in(chain.decode({first.bytes(), second.bytes()}, *stored, {}), metadata_.type, count);
    });
  };
  std::vector<std::string> values(size());
  Bytes total = 0;
  for_each_value(metadata_, read, [&](std::size_t place, const Extent& inner) {
    values[place] = chunk.empty() ? metadata_.fill : chunk[offset_of(inner, strides)];
    total += values[place].size();
    require_small(total <= most_text_bytes);
  });
  return values;
}

}  // namespace sinoflow::zarr
