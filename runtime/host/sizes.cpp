#include "runtime/host/sizes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline runtime {
namespace {

constexpr std::string_view prefixes = "KMGT";

/// An exbibyte. Sums of a few sizes up to this cannot overflow.
constexpr double largest_size = 0x1p60;

constexpr Bytes unit_of(std::size_t prefix) { return 1_KiB << (10 * prefix); }

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::optional<Bytes> parse_unit(std::string_view text) {
  const std::string unit = lowered(text);
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = lowered(prefixes).find(unit[0]);
  const std::string ending = unit.substr(1);
  const bool has_ending = ending.empty() || ending == "b" || ending == "i" || ending == "ib";
  return prefix != std::string::npos && has_ending ? std::optional(unit_of(prefix)) : std::nullopt;
}

}  // namespace

Bytes parse_size(std::string_view text) {
  const std::string_view whole = trimmed(text);
  const std::string_view digits = whole.substr(0, whole.find_first_not_of("0123456789."));
  const std::optional<Bytes> unit = parse_unit(trimmed(whole.substr(digits.size())));
  const std::optional<double> number = number_from<double>(digits);
  if (!unit || !number) {
    throw Error(fmt::format("'{}' is not a size", text),
                "Write a number of bytes, or a number and K, M, G or T, as in 512M or 1.5G.");
  }
  const double bytes = *number * static_cast<double>(*unit);
  if (bytes > largest_size) throw Error(fmt::format("the size '{}' is too large", text), "Check its unit.");
  // Rounding to 0 would turn a tiny size into the one that stands for none.
  if (bytes != std::floor(bytes) && (*unit == 1 || bytes < 1)) {
    throw Error(fmt::format("'{}' is not a whole number of bytes", text), "Check its unit: K, M, G or T.");
  }
  return static_cast<Bytes>(bytes);
}

std::string format_size(Bytes size) {
  if (size < 1_KiB) return fmt::format("{} B", size);
  const auto in = [&](std::size_t prefix) {
    return static_cast<double>(size) / static_cast<double>(unit_of(prefix));
  };
  std::size_t prefix = 0;
  while (prefix + 1 < prefixes.size() && in(prefix) >= 1023.5) ++prefix;
  return fmt::format("{:.{}f} {}iB", in(prefix), in(prefix) < 99.95 ? 1 : 0, prefixes[prefix]);
}

std::string format_size_above(Bytes size, Bytes limit) {
  const std::string text = format_size(size);
  return text == format_size(limit) ? "just over " + text : text;
}

std::string size_as_flag(Bytes size) {
  if (size < 1_KiB) return std::to_string(size);
  std::size_t prefix = 0;
  while (prefix + 1 < prefixes.size() && size >= unit_of(prefix + 1)) ++prefix;
  const Bytes unit = unit_of(prefix);
  const std::size_t tenths = size / unit * 10 + divide_up(size % unit * 10, unit);
  if (size < 1_GiB || tenths >= 1000 || tenths % 10 == 0) {
    return fmt::format("{}{}", divide_up(tenths, 10), prefixes[prefix]);
  }
  return fmt::format("{}.{}{}", tenths / 10, tenths % 10, prefixes[prefix]);
}

}  // namespace sinoflow::inline runtime
