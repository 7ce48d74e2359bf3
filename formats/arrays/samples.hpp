#pragma once

#include <span>
#include <string>

#include "formats/arrays/sample_type.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
