// Half precision, by IEEE 754: to nearest, with ties to even.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

struct __half {
  std::uint16_t bits;
};

struct alignas(4) __half2 {
  __half x;
  __half y;
};

inline __half __float2half_rn(float value) {
  const std::uint32_t sign = std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000;
  const float size = std::abs(value);
  const auto bits = std::bit_cast<std::uint32_t>(size);
  if (std::isnan(value)) return {0x7FFF};
  if (size >= 65520) return {static_cast<std::uint16_t>(sign | 0x7C00)};
  // Below the normal numbers, adding a half leaves the count of 2^-24 in the low bits.
  const std::uint32_t rounded = size < 0x1p-14F ? std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7FF
                                                : (bits - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13;
  return {static_cast<std::uint16_t>(sign | rounded)};
}

inline float __half2float(__half value) {
  const std::uint32_t size = value.bits & 0x7FFFU;
  const float result = size < 0x400
                           ? static_cast<float>(size) * 0x1p-24F
                           : std::bit_cast<float>((size << 13) + ((size < 0x7C00 ? 112U : 224U) << 23));
  return value.bits == size ? result : -result;
}

inline __half2 __floats2half2_rn(float low, float high) {
  return {__float2half_rn(low), __float2half_rn(high)};
}
inline __half2 __half2half2(__half value) { return {value, value}; }
inline __half __low2half(__half2 pair) { return pair.x; }
inline __half __high2half(__half2 pair) { return pair.y; }
inline float __low2float(__half2 pair) { return __half2float(pair.x); }
inline float __high2float(__half2 pair) { return __half2float(pair.y); }

inline __half2 __habs2(__half2 pair) {
  return __floats2half2_rn(std::abs(__low2float(pair)), std::abs(__high2float(pair)));
}

// A float has so many more digits that rounding twice changes nothing.
inline __half2 __hsub2(__half2 a, __half2 b) {
  return __floats2half2_rn(__low2float(a) - __low2float(b), __high2float(a) - __high2float(b));
}

inline __half2 __hsub2_sat(__half2 a, __half2 b) {
  const auto saturated = [](float value) { return value > 0 ? std::min(value, 1.0F) : 0; };
  const __half2 difference = __hsub2(a, b);
  return __floats2half2_rn(saturated(__low2float(difference)), saturated(__high2float(difference)));
}
