#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats {

/// One item of an array, as a file stores it.
struct SampleType {
  /// Texts are padded with zeros: `text` holds bytes, and `wide_text` UTF-32.
  enum class Kind : std::uint8_t {
    unsigned_integer,
    signed_integer,
    real,
    boolean,
    complex,
    text,
    wide_text
  };

  Kind kind = Kind::unsigned_integer;
  Bytes size = 2;
  /// True where the byte order is not this machine's.
  bool swapped = false;

  static SampleType of(DType dtype) {
    return {dtype == DType::f32 ? Kind::real : Kind::unsigned_integer, size_of(dtype)};
  }

  bool is_numeric() const { return kind <= Kind::boolean; }
  bool is_text() const { return kind >= Kind::text; }
  /// An integer, a float32 or a float64. Other items are only ever copied, and only met by who asks for them.
  bool is_ordinary() const { return kind < Kind::real || (kind == Kind::real && size >= 4); }
  /// The bytes that a change of the byte order reverses together.
  Bytes word() const {
    return kind == Kind::text ? 1 : kind == Kind::wide_text ? 4 : kind == Kind::complex ? size / 2 : size;
  }

  /// What an ordinary one is loaded as: uint16 where that holds every value, and otherwise float32.
  DType loaded() const { return kind == Kind::unsigned_integer && size <= 2 ? DType::u16 : DType::f32; }
  bool needs_conversion() const {
    return swapped || size != size_of(loaded()) || (size == 4 && kind != Kind::real);
  }
  bool operator==(const SampleType&) const = default;
};

/// How a source hands over items that are not ordinary.
enum class Items : std::uint8_t {
  /// Booleans as integers of one byte, and float16 as float32. Any others are refused.
  as_numbers,
  as_stored
};

/// Such as "uint16", "big-endian int32" or "text".
std::string type_name(SampleType sample);

/// Calls `action` with a zero of the C++ type of an ordinary sample.
template <class Action>
auto with_sample(SampleType sample, Action action) {
  if (sample.kind == SampleType::Kind::real) return sample.size == 4 ? action(float{}) : action(double{});
  const bool is_signed = sample.kind == SampleType::Kind::signed_integer;
  switch (sample.size) {
    case 1: return is_signed ? action(std::int8_t{}) : action(std::uint8_t{});
    case 2: return is_signed ? action(std::int16_t{}) : action(std::uint16_t{});
    case 4: return is_signed ? action(std::int32_t{}) : action(std::uint32_t{});
    default: return is_signed ? action(std::int64_t{}) : action(std::uint64_t{});
  }
}

/// The ordinary number at `place`, which need not be aligned.
double number_at(const std::byte* place, SampleType sample);

/// Changes the byte order, in place.
void swap_bytes(std::span<std::byte> samples, SampleType type);

/// `samples` has room for one item or more.
void fill_with(std::span<const std::byte> item, std::span<std::byte> samples);

/// Turns `count` integers or floats into values of `type.loaded()`. Neither side need be aligned.
void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values);

}  // namespace sinoflow::inline formats
