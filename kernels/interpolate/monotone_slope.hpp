// Fritsch and Butland, SIAM J. Sci. Stat. Comput. 5, 300 (1984), for the host's vectors and the device's
// threads.
#pragma once

#include <cstddef>

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

/// At sample `x` of two or more.
template <class Sample>
SINOFLOW_HOST_AND_DEVICE auto monotone_slope(const Sample& sample, std::size_t x, std::size_t length) {
  using Floats = decltype(sample(x));
  const auto step_to = [&](std::size_t end) { return sample(end) - sample(end - 1); };
  const auto same_sign = [](Floats a, Floats b) { return ((a > 0) & (b > 0)) | ((a < 0) & (b < 0)); };
  const std::size_t last = length - 1;
  if (x > 0 && x < last) {
    const Floats before = step_to(x);
    const Floats after = step_to(x + 1);
    return same_sign(before, after) ? 2 * before * (after / (before + after)) : Floats{};
  }
  const Floats outer = step_to(x == 0 ? 1 : last);
  const Floats inner = length > 2 ? step_to(x == 0 ? 2 : last - 1) : outer;
  const Floats of_parabola = (3 * outer - inner) * 0.5F;
  const Floats limited =
      maximum(of_parabola, -of_parabola) > 3 * maximum(outer, -outer) ? 3 * outer : of_parabola;
  return same_sign(of_parabola, outer) ? limited : Floats{};
}

}  // namespace sinoflow::inline kernels
