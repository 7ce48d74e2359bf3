#pragma once

#include <bit>
#include <cstdint>

namespace sinoflow {

/// The float32 that has the value of these float16 bits.
inline float widened(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16U;
  const std::uint32_t magnitude = (half & 0x7FFFU) << 13U;
  if (magnitude >= 0x7C00U << 13U) return std::bit_cast<float>(sign | magnitude | 0x7F800000U);
  // Scaling moves the exponent's bias, and makes subnormal numbers normal.
  return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

}  // namespace sinoflow
