// For *.simd.cpp files alone.
#pragma once

#include "methods/lines/value_maths.hpp"
#include "methods/simd/vector.hpp"

namespace sinoflow::SINOFLOW_ISA {

/// As `OneLane`, for a whole vector.
struct AllLanes {
  using Bits = Vector<std::uint32_t>;

  static Floats all(float value) { return broadcast(value); }
  static Floats absolute(Floats x) { return magnitude(x); }
  static Floats fused(Floats a, Floats b, Floats c) { return multiply_add(a, b, c); }
  static Bits bits_of(Floats x) { return reinterpret_cast<Bits>(x); }
  static Floats from_bits(Bits bits) { return reinterpret_cast<Floats>(bits); }
  static Floats exponent_in(Bits bits) {
    return __builtin_convertvector(reinterpret_cast<Ints>(bits) >> 23, Floats);
  }
};

inline Floats minus_log(Floats x) { return negative_logarithm<AllLanes>(x); }

}  // namespace sinoflow::SINOFLOW_ISA
