#pragma once

#include <span>
#include <string_view>

namespace sinoflow::inline kernels {

/// The four filters of a wavelet, as PyWavelets defines them. All have the same, even, number of taps.
struct Wavelet {
  std::string_view name;
  std::span<const double> synthesis;
  /// Empty for an orthogonal wavelet, where it is the other one reversed.
  std::span<const double> analysis;

  std::size_t taps() const { return synthesis.size(); }
  /// The number of coefficients that each band of `size` samples has.
  std::size_t band_size(std::size_t size) const { return (size + taps() - 1) / 2; }

  float low_synthesis(std::size_t tap) const { return static_cast<float>(synthesis[tap]); }
  float low_analysis(std::size_t tap) const {
    return static_cast<float>(analysis.empty() ? synthesis[taps() - 1 - tap] : analysis[tap]);
  }
  float high_synthesis(std::size_t tap) const {
    return tap % 2 == 0 ? low_analysis(tap) : -low_analysis(tap);
  }
  float high_analysis(std::size_t tap) const {
    return tap % 2 == 0 ? -low_synthesis(tap) : low_synthesis(tap);
  }
};

std::span<const Wavelet> known_wavelets();

}  // namespace sinoflow::inline kernels
