#pragma once

#include <algorithm>
#include <complex>
#include <functional>

#include "kernels/wavelets/wavelet_step.hpp"

namespace sinoflow::methods {

/// The lowest frequencies along the padded angles, as *waves*: the constant, and then the cosine and the sine
/// of each frequency.
struct AngleWaves {
  constexpr std::size_t count() const { return std::min(2 * highest + 1, axis.length); }
  static constexpr std::size_t frequency(std::size_t wave) { return (wave + 1) / 2; }
  static constexpr bool is_sine(std::size_t wave) { return wave > 0 && wave % 2 == 0; }

  /// A signal holds so much of a wave, for each unit of their product.
  constexpr double scale(std::size_t wave) const {
    const bool is_own_negative = wave == 0 || 2 * frequency(wave) == axis.length;
    return (is_own_negative ? 1 : 2) / static_cast<double>(axis.length);
  }

  PaddedAxis axis;
  std::size_t highest = 0;
};

// For a device.

struct RavenSpec {
  AngleWaves waves;
  PaddedAxis columns;
  /// What the filter adds to a wave's profile, for each bin of the columns.
  std::function<std::complex<double>(std::size_t bin)> change;
};

struct WaveletDampingSpec {
  std::vector<WaveletStep> steps;
  /// What the filter adds to a detail of `length` lines, for each of its bins. It is 0 above `highest`.
  std::function<double(std::size_t bin, std::size_t length)> change;
  std::size_t highest;
};

}  // namespace sinoflow::methods
