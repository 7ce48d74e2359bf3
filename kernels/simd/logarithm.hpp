// For *.simd.cpp files alone.
#pragma once

#include "kernels/simd/value_maths.hpp"
#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// As `OneLane`, for a whole vector.
struct AllLanes {
  using Bits = Vector<std::uint32_t>;

  static Floats all(float value) { return broadcast(value); }
  static Floats absolute(Floats x) { return magnitude(x); }
  static Floats root(Floats x) { return square_root(x); }
  static Floats inverse_root(Floats x) { return inverse_square_root(x); }
  static Floats fused(Floats a, Floats b, Floats c) { return multiply_add(a, b, c); }
  static Bits bits_of(Floats x) { return reinterpret_cast<Bits>(x); }
  static Floats from_bits(Bits bits) { return reinterpret_cast<Floats>(bits); }
  static Floats exponent_in(Bits bits) { return to_floats(reinterpret_cast<Ints>(bits) >> 23); }
};

inline Floats minus_log(Floats x) { return negative_logarithm<AllLanes>(x); }

/// With the same bits as `minus_log`, in half the operations where no value is a special case.
inline void replace_by_minus_log(Floats* values, std::size_t count) {
  constexpr std::uint32_t least_normal = 0x00800000;
  constexpr std::uint32_t infinity = 0x7F800000;
  AllLanes::Bits highest{};
  for (std::size_t i = 0; i < count; ++i)
    highest = maximum(highest, AllLanes::bits_of(values[i]) - least_normal);
  bool are_normal = true;
  for (std::size_t lane = 0; lane < lanes<float>; ++lane)
    are_normal &= highest[lane] < infinity - least_normal;

  if (are_normal) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i)
      values[i] = negative_logarithm_of_normal<AllLanes>(values[i], Floats{});
  } else {
    for (std::size_t i = 0; i < count; ++i) values[i] = minus_log(values[i]);
  }
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
