// Lanczos's kernel of four lobes, for the host's vectors and the device's threads alike.
#pragma once

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

inline constexpr int lanczos_taps = 8;
/// The taps in front of the sample at a place's whole part.
inline constexpr int lanczos_lead = lanczos_taps / 2 - 1;

/// The weights for a place that lies `fraction` past a sample. They add up to 1.
template <class Lanes, class Floats>
SINOFLOW_HOST_AND_DEVICE void lanczos_weights(Floats fraction, Floats (&weights)[lanczos_taps]) {
  // Just off the samples, where an offset would be 0.
  fraction = minimum(maximum(fraction, Lanes::all(0x1p-60F)), Lanes::all(1 - 0x1p-24F));
  Floats sum{};
  for (int tap = 0; tap < lanczos_taps; ++tap) {
    const Floats offset = fraction + static_cast<float>(lanczos_lead - tap);
    // The series of sinc(offset / 4), with its first root taken out.
    const Floats square = offset * offset * (1.0F / 16);
    Floats window = Lanes::fused(square, Lanes::all(-0.0219F), Lanes::all(0.1668F));
    window = Lanes::fused(window, square, Lanes::all(-0.644934F));
    window = Lanes::fused(window, square, Lanes::all(1)) * (1.0F - square);
    // The sine in sinc(offset) is the same for all taps but for its sign, so it cancels.
    weights[tap] = (tap % 2 == 0 ? -window : window) / offset;
    sum += weights[tap];
  }
  const Floats scale = 1.0F / sum;
  for (Floats& weight : weights) weight *= scale;
}

/// The sum of `sample(tap)` times its weight.
template <class Lanes, class Floats, class Sample>
SINOFLOW_HOST_AND_DEVICE Floats lanczos_sum(const Floats (&weights)[lanczos_taps], const Sample& sample) {
  Floats sum = weights[0] * sample(0);
  for (int tap = 1; tap < lanczos_taps; ++tap) sum = Lanes::fused(weights[tap], sample(tap), sum);
  return sum;
}

}  // namespace sinoflow::inline kernels
