// Paganin, Mayo, Gureyev, Miller and Wilkins, J. Microsc. 206, 33 (2002).
#pragma once

#include <cstddef>

#include "kernels/borders/padded_axis.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// Of a bin, and of its negative.
template <class Floats>
struct Dampings {
  Floats positive;
  Floats negative;
};

/// The response is not symmetric, and the real part of the result is that of its symmetric part. This is
/// `scale` times the sum of the responses at a bin and at its negative.
template <class Floats>
SINOFLOW_HOST_AND_DEVICE Floats summed_responses(Dampings<Floats> across, Dampings<float> down, float scale) {
  const Floats positive = across.positive + down.positive;
  const Floats negative = across.negative + down.negative;
  return (positive + negative) * scale / (positive * negative);
}

/// The same for the difference of the two, which gives the imaginary part.
template <class Floats>
Floats subtracted_responses(Dampings<Floats> across, Dampings<float> down, float scale) {
  const Floats positive = across.positive + down.positive;
  const Floats negative = across.negative + down.negative;
  return (negative - positive) * scale / (positive * negative);
}

/// Whose frequencies the bins have. TomoPy's and Savu's are off centre.
enum class FrequencyGrid : std::uint8_t { tomopy, savu, exact };

/// The response 1 / (1 + strength (ky^2 + kx^2)), on TomoPy's grid scaled to a largest value of 1.
struct PhaseFilter {
  PaddedAxis rows;
  PaddedAxis columns;
  double strength = 0;
  bool takes_logarithm = true;
  FrequencyGrid grid = FrequencyGrid::tomopy;
  /// If above 0, smaller values are raised to it before the logarithm.
  float floor = 0;

  /// The response at bin (v, u) is 1 / (damping(rows, v) + damping(columns, u)).
  double damping(const PaddedAxis& axis, std::size_t bin) const;
  Dampings<float> dampings(const PaddedAxis& axis, std::size_t bin) const;
  /// The pixels on either side that hold all but a thousandth of its kernel.
  std::size_t reach() const;
};

}  // namespace sinoflow::inline kernels
