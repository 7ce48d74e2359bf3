#include "runtime/core/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <stdexcept>

#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline runtime {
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
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_./-").find(letter) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_plain) &&
         (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') &&
         std::ranges::count(reserved, lowered(text)) == 0;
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
Value::Value(bool boolean) : data_(boolean) {}
Value::Value(std::in_place_t /*tag*/, std::int64_t integer) : data_(integer) {}
Value::Value(double real) : data_(real) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(List list) : data_(std::move(list)) {}
Value::Value(Map map) : data_(std::move(map)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

const Value* Value::find(std::string_view key) const {
  if (kind() != Kind::map) return nullptr;
  for (const Entry& entry : map()) {
    if (entry.key == key) return &entry.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  const Value* const value = find(key);
  if (value == nullptr) throw std::logic_error("there is no key '" + std::string(key) + "'");
  return *value;
}

const Value& Value::at_or_null(std::string_view key) const {
  static const Value null;
  const Value* const value = find(key);
  return value != nullptr ? *value : null;
}

std::string Value::to_yaml() const {
  std::string items;
  const auto add = [&](const std::string& item) { items += (items.empty() ? "" : ", ") + item; };
  switch (kind()) {
    case Kind::null: return "null";
    case Kind::boolean: return boolean() ? "true" : "false";
    case Kind::integer: return std::to_string(integer());
    case Kind::real: return real_to_yaml(real());
    case Kind::text: return text_to_yaml(text());
    case Kind::list:
      for (const Value& item : list()) add(item.to_yaml());
      return "[" + items + "]";
    default:
      for (const Entry& entry : map()) add(text_to_yaml(entry.key) + ": " + entry.value.to_yaml());
      return "{" + items + "}";
  }
}

bool Value::operator==(const Value& other) const {
  if (is_number() && other.is_number()) return real() == other.real();
  return data_ == other.data_;
}

}  // namespace sinoflow::inline runtime
