// What blurs, wavelets and the other linear filters do to whole lines.
#pragma once

#include <cstddef>

namespace sinoflow::inline kernels {

struct LinearKernels {
  /// Of `count` lines, in their order. `sums` may be one of them.
  void (*weighted_sum)(const float* const* lines, const float* weights, std::size_t count, float* sums,
                       std::size_t columns);
  /// Splits `2 * pairs` values into the even and the odd ones.
  void (*deinterleave)(const float* values, std::size_t pairs, float* even, float* odd);
  /// The way back.
  void (*interleave)(const float* even, const float* odd, std::size_t pairs, float* values);

  /// Replaces each value v by (v + first) (v + second), and returns the least of these but for NaN.
  float (*multiply_shifted)(float* values, const float* first, const float* second, std::size_t count);
  /// Replaces each value v by the square root of v + offset.
  void (*take_roots)(float* values, std::size_t count, float offset);
  /// Multiplies each value by `factor` and by a quotient, which is 1 where its divisor is 0.
  void (*scale_by_quotients)(float* values, const float* dividends, const float* divisors, std::size_t count,
                             float factor);
};

}  // namespace sinoflow::inline kernels
