#pragma once

#include <cstdint>

#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// A number as a file stores it.
struct SampleType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real };

  Kind kind = Kind::unsigned_integer;
  /// 1, 2, 4 or 8; a real number has 4 or 8.
  Bytes size = 2;
  /// True where the byte order is not this machine's.
  bool swapped = false;

  /// What it is loaded as: uint16 where that holds every value, and otherwise float32.
  DType loaded() const { return kind == Kind::unsigned_integer && size <= 2 ? DType::u16 : DType::f32; }
  bool needs_conversion() const {
    return swapped || size != size_of(loaded()) || (size == 4 && kind != Kind::real);
  }
  bool operator==(const SampleType&) const = default;
};

/// Turns `count` samples into values of `type.loaded()`. Neither side need be aligned.
void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values);

}  // namespace sinoflow
