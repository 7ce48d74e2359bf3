#include "runtime/pipeline/yaml_scalars.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <limits>
#include <optional>

namespace sinoflow {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

std::optional<double> read_real(std::string_view text) {
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return real;
}

std::optional<Scalar> read_integer(std::string_view digits, int base) {
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), integer, base);
  if (error != std::errc() || end != digits.data() + digits.size() || digits[0] == '-') return std::nullopt;
  return Scalar{integer, base == 8 && integer >= 8 ? 8 : 10};
}

/// As in 1:30 and 1:30:15.5.
std::optional<Scalar> read_base_60(std::string_view text) {
  const bool is_integer = text.find('.') == std::string_view::npos;
  if (!consists_of(text, "0123456789:.") || text.find('.') < text.rfind(':') ||
      (is_integer && text[0] == '0')) {
    return std::nullopt;
  }
  double sum = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = text.substr(start, text.find(':', start) - start);
    const std::optional<double> number = read_real(part);
    if (!number || (start > 0 && (*number >= 60 || part.substr(0, part.find('.')).size() > 2)))
      return std::nullopt;
    sum = 60 * sum + *number;
    start += part.size() + 1;
  }
  return Scalar{is_integer && sum < 0x1p53 ? Value(static_cast<std::int64_t>(sum)) : Value(sum), 60};
}

std::optional<Scalar> read_unsigned(std::string text) {
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) return Scalar{std::numeric_limits<double>::infinity()};
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with("0x")) return read_integer(std::string_view(text).substr(2), 16);
  if (text.starts_with("0b")) return read_integer(std::string_view(text).substr(2), 2);
  if (text.find(':') != std::string::npos) return read_base_60(text);
  if (consists_of(text, decimal_digits)) {
    if (text[0] == '0') return read_integer(text, 8);
    if (std::optional<Scalar> integer = read_integer(text, 10)) return integer;
  }
  const std::optional<double> real = read_real(text);
  return real ? std::optional(Scalar{*real}) : std::nullopt;
}

}  // namespace

Scalar resolve_plain_scalar(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL", "None"})) return {};
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return {true};
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return {false};
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return {std::numeric_limits<double>::quiet_NaN()};

  const bool negative = text[0] == '-';
  std::optional<Scalar> number = read_unsigned(text.substr(negative || text[0] == '+' ? 1 : 0));
  if (!number) return {text};
  if (negative) {
    const Value& size = number->value;
    number->value = size.kind() == Value::Kind::integer ? Value(-size.integer()) : Value(-size.real());
  }
  return *number;
}

}  // namespace sinoflow
