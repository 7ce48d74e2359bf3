#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sinoflow::inline runtime {

/// A place in a pipeline file. Lines and columns count from 1; a line of 0 means that there is none.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  /// "file:line:column: ", to start a message with, or as much of that as is known.
  std::string prefix() const;
  /// "on line 7"; or without a line, "at step 3".
  std::string in_words() const { return line > 0 ? "on line " + std::to_string(line) : "at " + file; }
};

/// A parameter or a side output: what YAML and JSON can say, and where it was said.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, list, map };
  struct Entry;
  using List = std::vector<Value>;
  using Map = std::vector<Entry>;

  Value();
  Value(bool boolean);
  template <std::integral T>
  Value(T integer) : Value(std::in_place, static_cast<std::int64_t>(integer)) {}
  Value(double real);
  Value(const char* text);
  Value(std::string text);
  Value(List list);
  Value(Map map);
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Kind kind() const { return static_cast<Kind>(data_.index()); }
  bool is_null() const { return kind() == Kind::null; }
  bool is_number() const { return kind() == Kind::integer || kind() == Kind::real; }
  bool is_word(std::string_view word) const { return kind() == Kind::text && text() == word; }

  // Each throws std::logic_error for a value of another kind. An integer serves as a real number.
  bool boolean() const { return as<bool>(); }
  std::int64_t integer() const { return as<std::int64_t>(); }
  double real() const { return kind() == Kind::integer ? static_cast<double>(integer()) : as<double>(); }
  /// Nothing unless it is a number.
  std::optional<double> number() const { return is_number() ? std::optional(real()) : std::nullopt; }
  const std::string& text() const { return as<std::string>(); }
  const List& list() const { return as<List>(); }
  const Map& map() const { return as<Map>(); }

  /// The value under `key`, or null where this is no map or has no such key.
  const Value* find(std::string_view key) const;

  /// The same, but it throws std::logic_error.
  const Value& at(std::string_view key) const;

  /// The same, but a null value stands for what is missing.
  const Value& at_or_null(std::string_view key) const;

  /// On one line, as YAML that reads back as the same value.
  std::string to_yaml() const;

  /// Locations do not count.
  bool operator==(const Value& other) const;

  Location where;
  /// The name of its `YamlTag`, if it has one. Like the location, that does not count in comparisons.
  const char* tag = nullptr;

 private:
  Value(std::in_place_t tag, std::int64_t integer);

  template <class T>
  const T& as() const {
    if (const T* const held = std::get_if<T>(&data_)) return *held;
    throw std::logic_error(where.prefix() + to_yaml() + " was read as another kind of value");
  }

  /// In the order of `Kind`.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Map> data_;
};

struct Value::Entry {
  std::string key;
  Value value;
  /// Of the key.
  Location where;

  bool operator==(const Entry& other) const { return key == other.key && value == other.value; }
};

/// Itself and all that it holds, at any depth. The limits on YAML and JSON documents are in this measure.
inline std::size_t values_within(const Value& value) {
  std::size_t count = 1;
  if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.list()) count += values_within(item);
  } else if (value.kind() == Value::Kind::map) {
    for (const Value::Entry& entry : value.map()) count += values_within(entry.value);
  }
  return count;
}

}  // namespace sinoflow::inline runtime
