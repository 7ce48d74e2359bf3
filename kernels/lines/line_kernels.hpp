#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/lines/line_maths.hpp"

namespace sinoflow {

struct BoundCounts {
  std::size_t upper = 0;
  std::size_t lower = 0;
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
  void (*minus_log)(const float* input, float* output, std::size_t count);
  LineSummary (*summarise)(const float* input, std::size_t count);
  void (*rescale_8)(const float* input, std::uint8_t* output, std::size_t count, const Rescaling& rescaling);
  void (*rescale_16)(const float* input, std::uint16_t* output, std::size_t count,
                     const Rescaling& rescaling);
  void (*rescale_32)(const float* input, std::uint32_t* output, std::size_t count,
                     const Rescaling& rescaling);
  void (*substitute)(const float* input, float* output, std::size_t count, Substitution substitution);
  void (*threshold)(const float* input, std::uint8_t* output, std::size_t count, Threshold threshold);
  void (*divide)(const float* input, float* output, std::size_t count, Ramp ramp);
  /// NaN, infinity and -0 count as 0.
  void (*float_bins)(const float* input, std::uint32_t* bins, std::size_t count);
};

}  // namespace sinoflow
