#pragma once

#include <span>

#include "runtime/arrays/sample_type.hpp"

namespace sinoflow {

/// How a source hands over items that are not ordinary.
enum class Items : std::uint8_t {
  /// Booleans as integers of one byte, and float16 as float32. Any others are refused.
  as_numbers,
  as_stored
};

/// Changes the byte order, in place.
void swap_bytes(std::span<std::byte> samples, SampleType type);

/// `samples` has room for one item or more.
void fill_with(std::span<const std::byte> item, std::span<std::byte> samples);

/// Turns `count` integers or floats into values of `type.loaded()`. Neither side need be aligned.
void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values);

}  // namespace sinoflow
