#pragma once

#include "kernels/borders/padded_axis.hpp"
#include "kernels/wavelets/wavelets.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow::inline kernels {

/// The two bands of a level that are low along the angles. Stripes leave no trace in the other two.
struct WaveletBands {
  View<float> low;
  /// High along the columns.
  View<float> detail;
};

/// The sample that a tap of coefficient `index` reads.
constexpr std::size_t analysed_sample(std::size_t index, std::size_t tap, std::size_t length) {
  return neighbour(2 * index + 1, -static_cast<std::ptrdiff_t>(tap), length, Border::symmetric);
}

/// A sample is made of `taps / 2` coefficients from `sample / 2` on. This is the tap for one of them.
constexpr std::size_t synthesising_tap(std::size_t sample, std::size_t step, std::size_t taps) {
  return sample % 2 + taps - 2 * (step + 1);
}

/// One level of a wavelet transform of sinograms, with symmetric extension. Threads share it by lines.
struct WaveletStep {
  const Wavelet* wavelet;
  /// The lines of the image that the step starts from, between lines of zeros.
  PaddedAxis lines;
  std::size_t columns;

  std::size_t band_lines() const { return wavelet->band_size(lines.length); }
  std::size_t band_columns() const { return wavelet->band_size(columns); }
  /// The step that starts from this one's low band.
  WaveletStep next() const {
    return {wavelet, PaddedAxis::by(band_lines(), 0, Extension::zero), band_columns()};
  }

  Bytes scratch_bytes() const;

  /// Fills the lines `part` of the bands of sinogram `row`.
  void analyse(const View<float>& image, const WaveletBands& bands, std::size_t row, Range part,
               Arena scratch) const;

  /// A sum that leaves out what is zero.
  struct Terms {
    bool low_band;
    /// What `image` holds already.
    bool image;
  };
  /// Fills the lines `part` of the image, which do not count its padding, from the detail and those terms.
  void synthesise(const WaveletBands& bands, const View<float>& image, Terms terms, std::size_t row,
                  Range part, Arena scratch) const;
};

}  // namespace sinoflow::inline kernels
