#pragma once

#include <cstddef>
#include <cstdint>

#include "methods/lines/line_maths.hpp"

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

/// Loops over one line. Input and output may be the same memory where their types are the same.
struct LineKernels {
  BoundCounts (*correct)(const float* input, const float* dark, const float* flat, float* output,
                         std::size_t count, const Correction& correction);
  void (*minus_log)(const float* input, float* output, std::size_t count);
  LineSummary (*summarise)(const float* input, std::size_t count);
  void (*rescale_8)(const float* input, std::uint8_t* output, std::size_t count, const Rescaling& rescaling);
  void (*rescale_16)(const float* input, std::uint16_t* output, std::size_t count,
                     const Rescaling& rescaling);
  void (*rescale_32)(const float* input, std::uint32_t* output, std::size_t count,
                     const Rescaling& rescaling);
};

}  // namespace sinoflow
