#include "runtime/core/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <stdexcept>

namespace sinoflow {
namespace {

std::string real_to_yaml(double real) {
  if (std::isnan(real)) return ".nan";
  if (std::isinf(real)) return real > 0 ? ".inf" : "-.inf";
  // YAML 1.1 takes a number without a point for an integer, or, with an exponent, for text.
  std::string text = fmt::format("{}", real);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

bool is_plain_word(const std::string& text) {
  constexpr std::array reserved{"null", "none", "true", "false", "yes", "no", "on", "off"};
  std::string lower;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) == 0 && std::string_view("_./-").find(letter) == std::string_view::npos)
      return false;
    lower += static_cast<char>(std::tolower(letter));
  }
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') &&
         std::find(reserved.begin(), reserved.end(), lower) == reserved.end();
}

std::string text_to_yaml(const std::string& text) {
  if (is_plain_word(text)) return text;
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter < ' ' || letter == 0x7F ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  }
  return quoted + '"';
}

}  // namespace

std::string Location::prefix() const {
  if (file.empty()) return {};
  return line == 0 ? file + ": " : fmt::format("{}:{}:{}: ", file, line, column);
}

Value::Value() = default;
Value::Value(bool boolean) : kind_(Kind::boolean), integer_(boolean ? 1 : 0) {}
Value::Value(double real) : kind_(Kind::real), real_(real) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
Value::Value(List list) : kind_(Kind::list), list_(std::move(list)) {}
Value::Value(Map map) : kind_(Kind::map), map_(std::move(map)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

void Value::expect(Kind kind) const {
  if (kind_ != kind)
    throw std::logic_error(where.prefix() + to_yaml() + " was read as another kind of value");
}

bool Value::boolean() const {
  expect(Kind::boolean);
  return integer_ != 0;
}

std::int64_t Value::integer() const {
  expect(Kind::integer);
  return integer_;
}

double Value::real() const {
  if (kind_ == Kind::integer) return static_cast<double>(integer_);
  expect(Kind::real);
  return real_;
}

const std::string& Value::text() const {
  expect(Kind::text);
  return text_;
}

const Value::List& Value::list() const {
  expect(Kind::list);
  return list_;
}

const Value::Map& Value::map() const {
  expect(Kind::map);
  return map_;
}

const Value* Value::find(std::string_view key) const {
  for (const Entry& entry : map_) {
    if (entry.key == key) return &entry.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  const Value* const value = find(key);
  if (value == nullptr) throw std::logic_error("there is no key '" + std::string(key) + "'");
  return *value;
}

std::string Value::to_yaml() const {
  std::string items;
  const auto add = [&](const std::string& item) { items += (items.empty() ? "" : ", ") + item; };
  switch (kind_) {
    case Kind::null: return "null";
    case Kind::boolean: return integer_ != 0 ? "true" : "false";
    case Kind::integer: return std::to_string(integer_);
    case Kind::real: return real_to_yaml(real_);
    case Kind::text: return text_to_yaml(text_);
    case Kind::list:
      for (const Value& item : list_) add(item.to_yaml());
      return "[" + items + "]";
    default:
      for (const Entry& entry : map_) add(text_to_yaml(entry.key) + ": " + entry.value.to_yaml());
      return "{" + items + "}";
  }
}

bool Value::operator==(const Value& other) const {
  if (is_number() && other.is_number()) return real() == other.real();
  return kind_ == other.kind_ && integer_ == other.integer_ && text_ == other.text_ && list_ == other.list_ &&
         map_ == other.map_;
}

}  // namespace sinoflow
