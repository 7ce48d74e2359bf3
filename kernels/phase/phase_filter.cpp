#include "kernels/phase/phase_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/fft/fft_plan.hpp"

namespace sinoflow::inline kernels {
namespace {

/// Past this nothing is left of a bin, and the product of two dampings could overflow.
constexpr double greatest_damping = 1e12;

// Upstream's frequencies run to twice Nyquist's, and are off centre by half a bin, or by a whole one for an
// odd length. Users' parameters are tuned to that.
double squared_frequency(std::size_t length, std::size_t shifted_bin) {
  if (length == 1) return 0;
  const auto last = static_cast<double>(length - 1);
  const double frequency = 2 * std::numbers::pi * (2 * static_cast<double>(shifted_bin) - last) / last;
  return frequency * frequency;
}

double least_squared_frequency(const PaddedAxis& axis) {
  return squared_frequency(axis.length, axis.length / 2);
}

/// In cycles per pixel, and a bin off centre for an even length.
double savu_frequency(std::size_t length, std::size_t bin) {
  return (signed_frequency(bin % length, length) + (length % 2 == 0 ? 1 : 0)) / static_cast<double>(length);
}

/// In cycles per pixel.
double exact_frequency(std::size_t length, std::size_t bin) {
  return signed_frequency(bin % length, length) / static_cast<double>(length);
}

}  // namespace

double PhaseFilter::damping(const PaddedAxis& axis, std::size_t bin) const {
  if (grid != FrequencyGrid::tomopy) {
    const double frequency =
        grid == FrequencyGrid::savu ? savu_frequency(axis.length, bin) : exact_frequency(axis.length, bin);
    return 0.5 + strength * frequency * frequency;
  }
  const double least = 1 + strength * (least_squared_frequency(rows) + least_squared_frequency(columns));
  const std::size_t shifted_bin = (bin + (axis.length + 1) / 2) % axis.length;
  return (0.5 + strength * squared_frequency(axis.length, shifted_bin)) / least;
}

Dampings<float> PhaseFilter::dampings(const PaddedAxis& axis, std::size_t bin) const {
  return {static_cast<float>(std::min(damping(axis, bin), greatest_damping)),
          static_cast<float>(std::min(damping(axis, axis.length - bin % axis.length), greatest_damping))};
}

// Summed along the rows, the kernel falls as exp(-|y| / decay). That of a weak filter rings a little further.
std::size_t PhaseFilter::reach() const {
  const double decay = std::sqrt(strength) * (grid == FrequencyGrid::exact ? 0.5 / std::numbers::pi : 2);
  return 4 + static_cast<std::size_t>(std::fmin(std::ceil(std::log(1000.0) * decay), longest_fft));
}

}  // namespace sinoflow::inline kernels
