#include "formats/zarr/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

[[noreturn]] void refuse(std::string_view key, const Value& value, std::string_view wanted) {
  throw Error(fmt::format("'{}' is {}, but must be {}", key, shown(value), wanted));
}

bool is_between(const Value& value, std::size_t least, std::size_t most) {
  return value.kind() == Value::Kind::integer && std::cmp_greater_equal(value.integer(), least) &&
         std::cmp_less_equal(value.integer(), most);
}

}  // namespace

std::string shown(const Value& value) {
  constexpr std::size_t longest = 80;
  const std::string text = value.to_yaml();
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

const Value& field(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  if (value == nullptr) throw Error(fmt::format("'{}' is missing", key));
  return *value;
}

const std::string& text_field(const Value& map, std::string_view key) {
  const Value& value = field(map, key);
  if (value.kind() != Value::Kind::text) refuse(key, value, "text");
  return value.text();
}

std::size_t choice_field(const Value& map, std::string_view key, const std::vector<std::string>& words,
                         std::optional<std::size_t> otherwise) {
  if (otherwise && map.at_or_null(key).is_null()) return *otherwise;
  const Value& value = field(map, key);
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    if (value.is_word(word)) return quoted.size();
    quoted.push_back(fmt::format("'{}'", word));
  }
  refuse(key, value, listed(quoted, "or"));
}

std::size_t count_field(const Value& map, std::string_view key) {
  const Value& value = field(map, key);
  if (!is_between(value, 1, largest_chunk)) refuse(key, value, "a whole number from 1 to 2^36");
  return static_cast<std::size_t>(value.integer());
}

Extent extent_field(const Value& map, std::string_view key) {
  const Value& value = field(map, key);
  const auto is_length = [](const Value& item) { return is_between(item, 0, most_values); };
  if (value.kind() != Value::Kind::list || value.list().size() > most_axes ||
      !std::ranges::all_of(value.list(), is_length)) {
    refuse(key, value, fmt::format("a list of up to {} whole numbers from 0 to 2^56", most_axes));
  }
  Extent extent;
  for (const Value& item : value.list()) extent.push_back(static_cast<std::size_t>(item.integer()));
  return extent;
}

const Value::List& list_field(const Value& map, std::string_view key) {
  static const Value::List none;
  const Value& value = map.at_or_null(key);
  if (value.is_null()) return none;
  if (value.kind() != Value::Kind::list) refuse(key, value, "a list");
  return value.list();
}

}  // namespace sinoflow::inline formats::zarr
