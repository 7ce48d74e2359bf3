// Lanczos's kernel, for the host's vectors and the device's threads alike.
#pragma once

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

/// The weights of an even number of `taps`, for a place between the middle two.
template <int taps, class Lanes, class Floats>
class Lanczos {
 public:
  /// The taps in front of the sample at a place's whole part.
  static constexpr int lead = taps / 2 - 1;

  /// The place lies `fraction` past a sample.
  SINOFLOW_HOST_AND_DEVICE explicit Lanczos(Floats fraction) {
    // Just off the samples, where an offset would be 0.
    fraction = minimum(maximum(fraction, Lanes::all(0x1p-60F)), Lanes::all(1 - 0x1p-24F));
    Floats total{};
    for (int tap = 0; tap < taps; ++tap) {
      const Floats offset = fraction + static_cast<float>(lead - tap);
      // The series of sinc(offset / radius), with its first root taken out.
      const Floats square = offset * offset * (4.0F / (taps * taps));
      Floats window = Lanes::fused(square, Lanes::all(-0.0219F), Lanes::all(0.1668F));
      window = Lanes::fused(window, square, Lanes::all(-0.644934F));
      window = Lanes::fused(window, square, Lanes::all(1)) * (1.0F - square);
      // The sine in sinc(offset) is the same for all taps but for its sign, so it cancels.
      weights_[tap] = (tap % 2 == 0 ? -window : window) / offset;
      total += weights_[tap];
    }
    const Floats scale = 1.0F / total;
    for (Floats& weight : weights_) weight *= scale;
  }

  /// The sum of `sample(tap)` times its weight.
  template <class Sample>
  SINOFLOW_HOST_AND_DEVICE Floats of(const Sample& sample) const {
    Floats sum = weights_[0] * sample(0);
    for (int tap = 1; tap < taps; ++tap) sum = Lanes::fused(weights_[tap], sample(tap), sum);
    return sum;
  }

 private:
  Floats weights_[taps];
};

}  // namespace sinoflow::inline kernels
