// Maths on single values, for the host's vectors and the device's threads alike. What the two spell
// differently comes from `Lanes`: `OneLane` here, or `AllLanes` of logarithm.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

inline constexpr float float_infinity = __builtin_inff();

struct OneLane {
  using Floats = float;
  using Bits = std::uint32_t;

  SINOFLOW_HOST_AND_DEVICE static Floats all(float value) { return value; }
  SINOFLOW_HOST_AND_DEVICE static Floats absolute(Floats x) { return fabsf(x); }
  SINOFLOW_HOST_AND_DEVICE static Floats root(Floats x) { return sqrtf(x); }
  /// To a few units in the last place, for a normal x. Infinity gives next to 0.
  SINOFLOW_HOST_AND_DEVICE static Floats inverse_root(Floats x) {
#ifdef __CUDA_ARCH__
    return rsqrtf(x);
#else
    return 1 / sqrtf(x);
#endif
  }
  SINOFLOW_HOST_AND_DEVICE static Floats fused(Floats a, Floats b, Floats c) { return fmaf(a, b, c); }
  SINOFLOW_HOST_AND_DEVICE static Bits bits_of(Floats x) {
    Bits bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
  }
  SINOFLOW_HOST_AND_DEVICE static Floats from_bits(Bits bits) {
    Floats x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
  }
  /// The signed number above the 23 bits of a mantissa.
  SINOFLOW_HOST_AND_DEVICE static Floats exponent_in(Bits bits) {
    return static_cast<float>(static_cast<std::int32_t>(bits) >> 23);
  }
};

/// Both give `b` where either is NaN, as the instructions do.
template <class V>
SINOFLOW_HOST_AND_DEVICE V minimum(V a, V b) {
  return a < b ? a : b;
}

template <class V>
SINOFLOW_HOST_AND_DEVICE V maximum(V a, V b) {
  return a > b ? a : b;
}

/// A functor whose `of` takes doubles, and needs no `Lanes`.
template <class Functor>
concept InDoublePrecision = requires(const Functor& functor) {
  functor.of(0.0);
};

template <class Lanes, class Floats>
SINOFLOW_HOST_AND_DEVICE Floats finite_or_zero(Floats x) {
  return Lanes::absolute(x) < float_infinity ? x : Floats{};
}

/// -ln(x / 2^`shift`), for an x that is positive, finite and not subnormal.
template <class Lanes, class Floats>
SINOFLOW_HOST_AND_DEVICE Floats negative_logarithm_of_normal(Floats x, Floats shift) {
  // x = 2^exponent * m, with m between sqrt(1/2) and sqrt(2).
  constexpr std::uint32_t root_half = 0x3F3504F3;
  const auto offset = Lanes::bits_of(x) - root_half;
  const Floats exponent = Lanes::exponent_in(offset) - shift;
  const Floats m = Lanes::from_bits((offset & 0x007FFFFFU) + root_half);

  // ln m = 2 artanh s, whose series in s^2 < 0.03 needs five terms.
  const Floats s = (1.0F - m) / (1.0F + m);
  const Floats square = s * s;
  Floats series = Lanes::fused(square, Lanes::all(2.0F / 9), Lanes::all(2.0F / 7));
  series = Lanes::fused(series, square, Lanes::all(2.0F / 5));
  series = Lanes::fused(series, square, Lanes::all(2.0F / 3));
  const Floats fraction = Lanes::fused(series * square, s, s + s);
  return Lanes::fused(exponent, Lanes::all(-0.693147180559945F), fraction);
}

/// -ln x, good to a few units in the last place. Zero gives +infinity, and a negative value NaN.
template <class Lanes, class Floats>
SINOFLOW_HOST_AND_DEVICE Floats negative_logarithm(Floats x) {
  const auto is_subnormal = x < 0x1p-126F;
  const Floats result = negative_logarithm_of_normal<Lanes>(is_subnormal ? x * 0x1p24F : x,
                                                            is_subnormal ? Lanes::all(24) : Floats{});
  const Floats special = x == 0.0F ? Lanes::all(float_infinity) : (x > 0.0F ? -x : Lanes::all(NAN));
  return ((x > 0.0F) & (x < float_infinity)) ? result : special;
}

}  // namespace sinoflow::inline kernels
