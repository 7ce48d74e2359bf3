// For *.simd.cpp files alone.
#pragma once

#include "methods/simd/vector.hpp"

namespace sinoflow::SINOFLOW_ISA {

/// -ln x, good to a few units in the last place. Zero gives +infinity, and a negative value NaN.
inline Floats minus_log(Floats x) {
  constexpr float infinity = __builtin_inff();
  const Ints is_subnormal = x < 0x1p-126F;
  const auto bits = reinterpret_cast<Ints>(is_subnormal ? x * 0x1p24F : x);

  // x = 2^exponent * m, with m between sqrt(1/2) and sqrt(2).
  constexpr std::int32_t root_half = 0x3F3504F3;
  using Unsigned = Vector<std::uint32_t>;
  const auto offset = reinterpret_cast<Ints>(reinterpret_cast<Unsigned>(bits) - root_half);
  const Floats exponent = __builtin_convertvector((offset >> 23) - (is_subnormal & 24), Floats);
  const auto m = reinterpret_cast<Floats>((offset & 0x007FFFFF) + root_half);

  // ln m = 2 artanh s, whose series in s^2 < 0.03 needs five terms.
  const Floats s = (1.0F - m) / (1.0F + m);
  const Floats square = s * s;
  Floats series = multiply_add(square, broadcast(2.0F / 9), broadcast(2.0F / 7));
  series = multiply_add(series, square, broadcast(2.0F / 5));
  series = multiply_add(series, square, broadcast(2.0F / 3));
  const Floats fraction = multiply_add(series * square, s, s + s);
  const Floats result = multiply_add(exponent, broadcast(-0.693147180559945F), fraction);

  const Floats special = x == 0.0F ? broadcast(infinity) : (x > 0.0F ? -x : broadcast(__builtin_nanf("")));
  return ((x > 0.0F) & (x < infinity)) ? result : special;
}

}  // namespace sinoflow::SINOFLOW_ISA
