#pragma once

#include <cstddef>
#include <cstdint>

namespace sinoflow {

/// v = (x - d) / max(flat_factor * flat - d, least_span), with d = dark_factor * dark. Then, in this order:
struct Correction {
  float dark_factor = 1;
  float flat_factor = 1;
  float least_span = 0;
  bool minus_log = false;
  bool no_negatives = false;
  bool no_nans = false;
  /// A larger magnitude becomes +cutoff.
  float cutoff = __builtin_inff();
  float upper = __builtin_inff();
  float lower = -__builtin_inff();
};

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

/// floor((clip(x, low, high) - low) * scale), and exactly `top` from `high` on. NaN and infinity count as 0.
struct Rescaling {
  double low;
  double high;
  double scale;
  double top;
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
