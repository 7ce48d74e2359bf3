#pragma once

#include "kernels/fft/fft_plan.hpp"

namespace sinoflow::inline kernels {

/// The lane FFT for code that is compiled only once. See lane_fft.hpp for the orders.
/// Element n of a buffer is `lanes` real parts from float `2 * lanes * n` on, and then as many imaginary
/// parts.
struct FftKernels {
  std::size_t lanes;
  void (*to_scrambled)(const FftPlan& plan, float* buffer, bool inverse);
  void (*from_scrambled)(const FftPlan& plan, float* buffer, bool inverse);
};

}  // namespace sinoflow::inline kernels
