#include "formats/zarr/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/zarr/chunk_files.hpp"
#include "formats/zarr/codec_chain.hpp"
#include "formats/zarr/strides.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::zarr {
namespace {

using Kind = DataType::Kind;

// Small arrays are read whole, outside the budget.

constexpr std::size_t most_texts = std::size_t{1} << 16U;
constexpr Bytes most_text_bytes = 4_MiB;

/// Calls `read(index)` for each chunk, and then `take(place in the array, index in the chunk)` for its
/// values.
template <class Read, class Take>
void for_each_value(const ArrayMetadata& array, const Read& read, const Take& take) {
  if (product(array.extent) == 0) return;
  const std::size_t rank = array.extent.size();
  const Extent grid = grid_of(array.extent, array.chunk);
  Extent box(rank);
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

std::uint32_t word_at(const std::byte* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

std::string text_of(std::span<const std::byte> bytes, DataType type) {
  std::string text;
  if (type.kind == Kind::fixed_utf32) {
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
std::vector<std::string> texts_in(std::span<const std::byte> bytes, DataType type, std::size_t count) {
  const auto take = [&](Bytes size) {
    if (size > bytes.size()) throw Error("it ends within its text");
    return std::exchange(bytes, bytes.subspan(size)).first(size);
  };
  const auto take_count = [&] { return word_at(take(4).data()); };
  const bool is_variable = type.kind == Kind::variable_text;
  if (is_variable && take_count() != count) throw Error("it has not as many texts as its shape says");
  if (!is_variable) expect_decoded_size(bytes.size(), count * type.size);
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
  return open_chunks(folder_, name_, metadata_, items);
}

bool Array::is_short_text() const {
  const std::size_t count = std::max(size(), product(metadata_.chunk));
  return metadata_.type.is_text() && count <= most_texts && count * metadata_.type.size <= most_text_bytes;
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
    chunk = files.naming_failures(name_, index, [&] {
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
