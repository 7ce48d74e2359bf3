#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/value.hpp"

namespace sinoflow {

/// A value at some depth of the loader's parameters, which refuses in the user's terms. One that is absent is
/// null.
class Field {
 public:
  explicit Field(const Value& parameters) : Field(&parameters, {}, parameters.where) {}

  const Value& value() const;
  bool is_given() const { return value_ != nullptr; }
  bool is_null() const { return value().is_null(); }
  bool is_word(std::string_view word) const { return value().is_word(word); }
  bool is_map() const { return value().kind() == Value::Kind::map; }

  Field operator[](const std::string& key) const;
  /// The items of a list; none for null.
  std::vector<Field> items() const;

  /// Refuses anything but null or a map with no other keys than these. `expected` continues "must be".
  void expect_keys(const std::vector<std::string>& keys, const std::string& expected) const;

  /// Nothing for null.
  std::optional<std::string> optional_text(const std::string& expected) const;
  double number() const;
  std::int64_t whole_number() const;
  std::size_t index() const;

  /// Its place and its name, to start a sentence with.
  std::string subject() const;
  const Location& where() const { return where_; }
  [[noreturn]] void refuse(const std::string& expected, const std::string& hint = {}) const;

 private:
  Field(const Value* value, std::string name, Location where)
      : value_(value), name_(std::move(name)), where_(std::move(where)) {}

  const Value* value_;
  std::string name_;
  Location where_;
};

}  // namespace sinoflow
