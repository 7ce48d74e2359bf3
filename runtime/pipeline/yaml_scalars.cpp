#include "runtime/pipeline/yaml_scalars.hpp"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <optional>

#include "runtime/core/plain_text.hpp"

namespace sinoflow {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

std::optional<Value> read_integer(std::string_view digits, int base) {
  return digits.starts_with('-') ? std::nullopt : number_from<std::int64_t>(digits, base);
}

std::optional<Value> read_unsigned(std::string text) {
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) return Value(std::numeric_limits<double>::infinity());
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with("0x")) return read_integer(std::string_view(text).substr(2), 16);
  if (text.starts_with("0b")) return read_integer(std::string_view(text).substr(2), 2);
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    if (text[0] == '0' && text.find_first_not_of('0') < text.size() - 1) return std::nullopt;
    if (std::optional<Value> integer = read_integer(text, 10)) return integer;
  }
  return number_from<double>(text);
}

}  // namespace

Value resolve_plain_scalar(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL", "None"})) return {};
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return false;
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();

  const bool negative = text[0] == '-';
  const std::optional<Value> size = read_unsigned(text.substr(negative || text[0] == '+' ? 1 : 0));
  if (!size) return text;
  if (!negative) return *size;
  return size->kind() == Value::Kind::integer ? Value(-size->integer()) : Value(-size->real());
}

}  // namespace sinoflow
