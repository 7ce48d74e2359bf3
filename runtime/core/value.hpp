#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow {

/// A place in a pipeline file. Lines and columns count from 1; a line of 0 means that there is none.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  /// "file:line:column: ", to start a message with, or as much of that as is known.
  std::string prefix() const;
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
  Value(T integer) : Value() {
    kind_ = Kind::integer;
    integer_ = static_cast<std::int64_t>(integer);
  }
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

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  bool is_word(std::string_view word) const { return kind_ == Kind::text && text_ == word; }

  // Each throws std::logic_error for a value of another kind. An integer serves as a real number.
  bool boolean() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  const List& list() const;
  const Map& map() const;

  /// The value under `key`, or null where this is no map or has no such key.
  const Value* find(std::string_view key) const;

  /// The same, but it throws std::logic_error.
  const Value& at(std::string_view key) const;

  /// On one line, as YAML that reads back as the same value.
  std::string to_yaml() const;

  /// Locations do not count.
  bool operator==(const Value& other) const;

  Location where;

 private:
  void expect(Kind kind) const;

  Kind kind_ = Kind::null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  List list_;
  Map map_;
};

struct Value::Entry {
  std::string key;
  Value value;
  /// Of the key.
  Location where;

  bool operator==(const Entry& other) const { return key == other.key && value == other.value; }
};

}  // namespace sinoflow
