#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/lines/line_maths.hpp"

namespace sinoflow::inline kernels {

/// In the type that a device's atomics take.
struct BoundCounts {
  unsigned long long upper = 0;
  unsigned long long lower = 0;

  SINOFLOW_HOST_AND_DEVICE void merge(const BoundCounts& other) {
    upper += other.upper;
    lower += other.lower;
  }
};

/// NaN and infinity count as 0.
struct LineSummary {
  float minimum;
  float maximum;
  /// Added in an order that depends on the length alone.
  double sum;
};

/// Bins in the order of the floats, 1024 to each power of two: the leading bits of an integer that sorts as
/// they do.
inline constexpr unsigned float_bin_shift = 13;
inline constexpr std::size_t float_bin_count = std::size_t{1} << (32 - float_bin_shift);

/// Loops over one line. Input and output may be the same memory where their types are the same.
struct LineKernels {
  BoundCounts (*correct)(const float* input, const float* dark, const float* flat, float* output,
                         std::size_t count, const Correction& correction);
  /// Returns how many values are no brighter than the dark.
  std::size_t (*transmit)(const float* input, const float* dark, FlatBlend flat, float* output,
                          std::size_t count, Transmission transmission);
  LineSummary (*summarise)(const float* input, std::size_t count);
  void (*rescale_16)(const float* input, std::uint16_t* output, std::size_t count, Rescaling rescaling);
  void (*divide)(const float* input, float* output, std::size_t count, Ramp ramp);
  /// NaN, infinity and -0 count as 0.
  void (*float_bins)(const float* input, std::uint32_t* bins, std::size_t count);
};

}  // namespace sinoflow::inline kernels
