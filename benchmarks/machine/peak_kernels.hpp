#pragma once

#include <cstddef>

namespace sinoflow {

struct PeakKernels {
  /// Of single floats, in one call of `multiply_add_in_registers`.
  std::size_t multiply_adds;
  /// The result depends on all of them, so that none can be left out.
  float (*multiply_add_in_registers)(float factor);
};

}  // namespace sinoflow
