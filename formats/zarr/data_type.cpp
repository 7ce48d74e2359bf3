#include "formats/zarr/data_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "formats/arrays/samples.hpp"
#include "formats/zarr/fields.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

static_assert(std::endian::native == std::endian::little);

using Kind = SampleType::Kind;

constexpr Bytes longest_text = 64_KiB;

bool is_valid(SampleType type) {
  switch (type.kind) {
    case Kind::boolean: return type.size == 1;
    case Kind::real: return type.size == 2 || type.size == 4 || type.size == 8;
    case Kind::complex: return type.size == 8 || type.size == 16;
    case Kind::text: return type.size > 0 && type.size <= longest_text;
    case Kind::wide_text: return type.size > 0 && type.size <= longest_text && type.size % 4 == 0;
    default: return std::has_single_bit(type.size) && type.size <= 8;
  }
}

[[noreturn]] void refuse_type(const Value& name) {
  throw Error(fmt::format("its data type {} is not supported", shown(name)),
              "Store integers, floats of 16 to 64 bits, complex numbers, booleans or text.");
}

/// The nearest float16. Its magnitudes ascend with their bits.
std::uint64_t half_bits(double value) {
  if (std::isnan(value)) return 0x7E00;
  const double magnitude = std::abs(value);
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(std::min(magnitude, 65536.0));
  const double steps = std::nearbyint(std::ldexp(std::min(magnitude, 65536.0), 10 - exponent));
  return (std::signbit(value) ? 0x8000U : 0U) + static_cast<std::uint64_t>((exponent + 14) * 1024 + steps);
}

std::optional<std::uint64_t> real_bits(const Value& fill, Bytes size) {
  double value = std::numeric_limits<double>::infinity();
  if (fill.is_number()) {
    value = fill.real();
  } else if (fill.is_word("NaN")) {
    value = std::numeric_limits<double>::quiet_NaN();
  } else if (fill.is_word("-Infinity")) {
    value = -value;
  } else if (!fill.is_word("Infinity")) {
    const bool is_hexadecimal = fill.kind() == Value::Kind::text && fill.text().starts_with("0x") &&
                                fill.text().size() == 2 + 2 * size;
    return is_hexadecimal ? number_from<std::uint64_t>(std::string_view(fill.text()).substr(2), 16)
                          : std::nullopt;
  }
  if (size == 2) return half_bits(value);
  if (size == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

std::optional<std::uint64_t> integer_bits(const Value& fill, SampleType type) {
  const bool is_signed = type.kind == Kind::signed_integer;
  if (fill.kind() == Value::Kind::text)
    return !is_signed && type.size == 8 ? number_from<std::uint64_t>(fill.text(), 10) : std::nullopt;
  std::int64_t value = 0;
  if (fill.kind() == Value::Kind::boolean) {
    value = fill.boolean() ? 1 : 0;
  } else if (fill.kind() == Value::Kind::integer) {
    value = fill.integer();
  } else if (fill.is_number() && std::abs(fill.real()) < 0x1p53 && std::trunc(fill.real()) == fill.real()) {
    value = static_cast<std::int64_t>(fill.real());
  } else {
    return std::nullopt;
  }
  const Bytes magnitude_bits = type.kind == Kind::boolean ? 1 : 8 * type.size - (is_signed ? 1 : 0);
  const auto bits = static_cast<std::uint64_t>(value);
  const bool fits = magnitude_bits == 64 || (value < 0 ? ~bits : bits) >> magnitude_bits == 0;
  return fits && (is_signed || value >= 0) ? std::optional(bits) : std::nullopt;
}

std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  std::size_t count = 0;
  for (const char letter : text.substr(0, text.find('='))) {
    const std::size_t digit = digits.find(letter);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = (bits << 6U | digit) & 0xFFFFU;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count & 0xFFU);
  }
  return bytes.substr(0, bytes.find('\0'));
}

std::optional<std::string> fill_if_valid(const Value& fill, SampleType type) {
  if (type.is_text()) {
    // Older writers give arrays of text the fill value 0.
    if (fill.kind() != Value::Kind::text) return std::string();
    return type.kind == Kind::text ? from_base64(fill.text()) : fill.text();
  }
  if (fill.is_null()) return std::string(type.size, '\0');
  if (type.kind == Kind::complex) {
    if (fill.kind() != Value::Kind::list || fill.list().size() != 2) return std::nullopt;
    const auto real = fill_if_valid(fill.list()[0], {Kind::real, type.size / 2});
    const auto imaginary = fill_if_valid(fill.list()[1], {Kind::real, type.size / 2});
    return real && imaginary ? std::optional(*real + *imaginary) : std::nullopt;
  }
  const auto bits = type.kind == Kind::real ? real_bits(fill, type.size) : integer_bits(fill, type);
  if (!bits) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(&*bits), type.size);
}

}  // namespace

SampleType v2_type(const Value& dtype) {
  if (dtype.is_word("|O")) return variable_text;
  if (dtype.kind() != Value::Kind::text || dtype.text().size() < 3) refuse_type(dtype);
  const std::string_view name = dtype.text();
  const std::size_t kind = std::string_view("uifbcSU").find(name[1]);  // In the order of `Kind`.
  const std::uint64_t length = number_from<std::uint64_t>(name.substr(2), 10).value_or(0);
  if (kind == std::string_view::npos || length > longest_text) refuse_type(dtype);
  SampleType type{static_cast<Kind>(kind), name[1] == 'U' ? 4 * length : length};
  const bool has_order = type.size > 1 && type.kind != Kind::text;
  if (!is_valid(type) || (name[0] != '<' && name[0] != '>' && (name[0] != '|' || has_order)))
    refuse_type(dtype);
  type.swapped = has_order && name[0] == '>';
  return type;
}

SampleType v3_type(const Value& data_type) {
  const Value& name = data_type.kind() == Value::Kind::map ? field(data_type, "name") : data_type;
  if (name.is_word("string") || name.is_word("bytes") || name.is_word("variable_length_bytes"))
    return variable_text;
  if (name.is_word("fixed_length_utf32") || name.is_word("null_terminated_bytes")) {
    const SampleType type{name.is_word("fixed_length_utf32") ? Kind::wide_text : Kind::text,
                          count_field(field(data_type, "configuration"), "length_bytes")};
    if (is_valid(type)) return type;
  }
  for (const Kind kind :
       {Kind::boolean, Kind::unsigned_integer, Kind::signed_integer, Kind::real, Kind::complex}) {
    for (Bytes size = 1; size <= 16; size *= 2) {
      const SampleType type{kind, size};
      if (is_valid(type) && name.is_word(type_name(type))) return type;
    }
  }
  refuse_type(data_type);
}

std::string fill_of(const Value& fill_value, SampleType type) {
  if (std::optional<std::string> fill = fill_if_valid(fill_value, type)) return std::move(*fill);
  throw Error(fmt::format("'fill_value' is {}, which is no value of {}", shown(fill_value), type_name(type)));
}

}  // namespace sinoflow::inline formats::zarr
