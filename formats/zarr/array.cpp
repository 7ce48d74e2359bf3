#include "formats/zarr/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/codecs/filter_chain.hpp"
#include "formats/zarr/chunk_files.hpp"
#include "formats/zarr/strides.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::zarr {
namespace {

using Kind = SampleType::Kind;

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

Array::Array(std::filesystem::path folder, std::string name, ArrayMetadata metadata, Value attributes)
    : folder_(std::move(folder)),
      name_(std::move(name)),
      metadata_(std::move(metadata)),
      attributes_(std::move(attributes)) {}

std::size_t Array::size() const { return product(extent()); }

std::unique_ptr<ChunkSource> Array::chunks(Items items) const {
  if (items == Items::as_numbers ? !is_numeric() : metadata_.type == variable_text)
    throw Error(fmt::format("{} does not hold numbers that can be used: its type is {}", name_,
                            type_name(metadata_.type)));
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
  const FilterChain chain{.filters = metadata_.codecs, .chunk_bytes = most_text_bytes};
  // Not cleared, so their pages cost nothing until they are used.
  const Bytes room = std::max(chain.largest_encoded(), files.index_bytes());
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(2 * room);
  const FilterChain::Buffers buffers{{{&memory[0], room}, {&memory[room], room}}};
  const Extent strides = stored_strides(metadata_);
  const ArrayLayout layout{extent(), metadata_.chunk};
  std::vector<std::string> values(size());
  Bytes total = 0;
  for (std::size_t number = 0; number < layout.grid().count(); ++number) {
    const Extent index = layout.grid().index(number);
    const std::vector<std::string> chunk = files.naming_failures(name_, index, [&] {
      const std::optional<Bytes> stored = files.read(index, buffers[0], buffers[0]);
      return stored ? texts_in(chain.decode(buffers, *stored), metadata_.type, count)
                    : std::vector<std::string>();
    });
    const Box part = layout.covered_by(index);
    for (std::size_t item = 0; item < part.count(); ++item) {
      std::string& value = values[Box::whole(extent()).ordinal(part.index(item))];
      value = chunk.empty() ? metadata_.fill : chunk[offset_of(Box::whole(part.size).index(item), strides)];
      total += value.size();
      require_small(total <= most_text_bytes);
    }
  }
  return values;
}

}  // namespace sinoflow::zarr
