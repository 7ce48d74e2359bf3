#include "formats/hdf5/attributes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "formats/arrays/samples.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/json.hpp"

namespace sinoflow::inline formats {
namespace {

using Sort = SampleType::Kind;
using Leaves = std::vector<const Value*>;

constexpr const char* types_key = "_hdf5_types";
/// HDF5 keeps an attribute in one message of its object's header, where a text takes 16 bytes.
constexpr Bytes largest_attribute = 63_KiB;
constexpr Bytes text_bytes = 16;
constexpr std::size_t most_attribute_values = 65'536;
constexpr std::size_t most_axes = 32;

constexpr SampleType int64{Sort::signed_integer, 8};
constexpr SampleType float64{Sort::real, 8};

std::optional<SampleType> type_named(const Value* name) {
  for (const Sort sort : {Sort::unsigned_integer, Sort::signed_integer, Sort::real}) {
    for (Bytes size = sort == Sort::real ? 4 : 1; size <= 8; size *= 2) {
      if (name != nullptr && name->is_word(type_name({sort, size}))) return SampleType{sort, size};
    }
  }
  return std::nullopt;
}

/// What JSON cannot say as a number is text.
Value value_at(const std::byte* place, SampleType sample) {
  return with_sample(sample, [place]<class T>(T number) -> Value {
    std::memcpy(&number, place, sizeof number);
    if constexpr (std::is_integral_v<T>) {
      if (std::in_range<std::int64_t>(number)) return static_cast<std::int64_t>(number);
      return std::to_string(number);
    } else {
      if (std::isfinite(number)) return static_cast<double>(number);
      return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    }
  });
}

/// The reverse. False for a value that is not of that type.
bool put(const Value& value, SampleType sample, std::byte* place) {
  return with_sample(sample, [&]<class T>(T number) {
    if (value.kind() == Value::Kind::text) {
      const char* const end = value.text().data() + value.text().size();
      if (std::from_chars(value.text().data(), end, number) != std::from_chars_result{end, {}}) return false;
    } else if (value.kind() == Value::Kind::boolean) {
      number = static_cast<T>(value.boolean());
    } else if constexpr (std::is_integral_v<T>) {
      if (value.kind() != Value::Kind::integer || !std::in_range<T>(value.integer())) return false;
      number = static_cast<T>(value.integer());
    } else {
      if (!value.is_number()) return false;
      number = static_cast<T>(value.real());
    }
    std::memcpy(place, &number, sizeof number);
    return true;
  });
}

Value nested(std::span<const Value> leaves, std::span<const std::size_t> extent) {
  if (extent.empty()) return leaves.front();
  Value::List list;
  list.reserve(extent.front());
  for (std::size_t index = 0; index < extent.front(); ++index) {
    const std::size_t each = leaves.size() / extent.front();
    list.push_back(nested(leaves.subspan(index * each, each), extent.subspan(1)));
  }
  return list;
}

Extent extent_of(const Value& value) {
  Extent extent;
  for (const Value* inner = &value; inner->kind() == Value::Kind::list; inner = &inner->list().front()) {
    extent.push_back(inner->list().size());
    if (inner->list().empty()) break;
  }
  return extent;
}

/// False for lists that are ragged.
bool flatten(const Value& value, std::span<const std::size_t> extent, Leaves& leaves) {
  if (extent.empty()) {
    leaves.push_back(&value);
    return true;
  }
  return value.kind() == Value::Kind::list && value.list().size() == extent.front() &&
         std::ranges::all_of(value.list(),
                             [&](const Value& item) { return flatten(item, extent.subspan(1), leaves); });
}

bool all_are(const Leaves& leaves, Value::Kind kind) {
  return std::ranges::all_of(leaves, [kind](const Value* leaf) { return leaf->kind() == kind; });
}

std::optional<std::vector<std::byte>> packed(const Leaves& leaves, SampleType sample) {
  std::vector<std::byte> values(leaves.size() * sample.size);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    if (!put(*leaves[index], sample, &values[index * sample.size])) return std::nullopt;
  }
  return values;
}

/// The type that JSON itself gives these values.
std::optional<SampleType> plain_type(const Leaves& leaves) {
  if (leaves.empty()) return std::nullopt;
  if (all_are(leaves, Value::Kind::integer)) return int64;
  if (all_are(leaves, Value::Kind::boolean)) return SampleType{Sort::signed_integer, 1};
  if (std::ranges::all_of(leaves, &Value::is_number)) return float64;
  return std::nullopt;
}

/// Returns what has changed, or null.
const char* write_attribute(hdf5::Writer& writer, const std::string& object, const Value::Entry& attribute,
                            std::optional<SampleType> noted) {
  constexpr const char* too_large = "is left out: it is too large for HDF5";
  const Extent extent = extent_of(attribute.value);
  Leaves leaves;
  if (extent.size() <= most_axes && flatten(attribute.value, extent, leaves)) {
    // A note is out of date where another program has changed the attribute.
    for (const std::optional<SampleType>& sample : {noted, plain_type(leaves)}) {
      if (!sample) continue;
      const std::optional<std::vector<std::byte>> values = packed(leaves, *sample);
      if (!values) continue;
      if (values->size() > largest_attribute) return too_large;
      writer.annotate_array(object, attribute.key, extent, *sample, *values);
      return !leaves.empty() && all_are(leaves, Value::Kind::boolean) ? "keeps its values, but becomes int8"
                                                                      : nullptr;
    }
    if (all_are(leaves, Value::Kind::text)) {
      if (leaves.size() * text_bytes > largest_attribute) return too_large;
      std::vector<std::string> texts(leaves.size());
      std::ranges::transform(leaves, texts.begin(), &Value::text);
      writer.annotate_texts(object, attribute.key, extent, texts);
      return nullptr;
    }
  }
  writer.annotate_texts(object, attribute.key, {}, std::vector{to_json(attribute.value)});
  return "becomes JSON text, since HDF5 has no such type";
}

}  // namespace

void add_attribute(Value::Map& attributes, const std::string& name, const hdf5::Contents& contents) {
  if (name == types_key) throw Error("that name is reserved");
  Extent reach = contents.extent;
  std::ranges::replace(reach, std::size_t{0}, std::size_t{1});
  if (product(reach) > most_attribute_values)
    throw Error(fmt::format("it has more than {} values, which is the limit", most_attribute_values));

  const bool is_boolean = contents.kind == hdf5::Contents::Kind::booleans;
  Value::List leaves(contents.texts.begin(), contents.texts.end());
  for (Bytes at = 0; at < contents.values.size(); at += contents.sample.size) {
    const std::byte* const place = &contents.values[at];
    leaves.push_back(is_boolean ? Value(number_at(place, contents.sample) != 0)
                                : value_at(place, contents.sample));
  }
  attributes.push_back({name, nested(leaves, contents.extent)});

  const bool is_plain = (contents.sample == int64 || contents.sample == float64) && !leaves.empty() &&
                        std::ranges::all_of(leaves, &Value::is_number);
  if (is_plain || is_boolean || contents.kind == hdf5::Contents::Kind::texts) return;
  auto note = std::ranges::find(attributes, types_key, &Value::Entry::key);
  if (note == attributes.end()) note = attributes.insert(note, {types_key, Value::Map{}});
  Value::Map types = note->value.map();
  types.push_back({name, type_name(contents.sample)});
  note->value = std::move(types);
}

std::vector<std::string> write_attributes(hdf5::Writer& writer, const std::string& object,
                                          const Value::Map& attributes) {
  const auto note = std::ranges::find(attributes, types_key, &Value::Entry::key);
  std::vector<std::string> warnings;
  for (const Value::Entry& attribute : attributes) {
    if (attribute.key == types_key) continue;
    const Value* const noted = note == attributes.end() ? nullptr : note->value.find(attribute.key);
    if (const char* const change = write_attribute(writer, object, attribute, type_named(noted)))
      warnings.push_back(fmt::format("'{}@{}' {}", object, attribute.key, change));
  }
  return warnings;
}

}  // namespace sinoflow::inline formats
