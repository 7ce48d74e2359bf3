// What blurs, wavelets and the other linear filters come down to.
#pragma once

#include <cstddef>

namespace sinoflow {

struct SumKernels {
  /// Of `count` lines, in their order. `sums` may be one of them.
  void (*weighted_sum)(const float* const* lines, const float* weights, std::size_t count, float* sums,
                       std::size_t columns);
};

}  // namespace sinoflow
