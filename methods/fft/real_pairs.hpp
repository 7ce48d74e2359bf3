// Two real signals for the price of one transform: as its real and its imaginary part. For *.simd.cpp files
// alone.
#pragma once

#include <initializer_list>

#include "methods/fft/lane_fft.hpp"
#include "methods/simd/transpose.hpp"

namespace sinoflow::SINOFLOW_ISA {

/// Bins that a real signal needs. The others are their conjugates.
inline std::size_t half_spectrum(const FftPlan& plan) { return plan.length / 2 + 1; }

inline std::size_t place_of_negative(const FftPlan& plan, std::size_t bin) {
  return plan.place[bin == 0 ? 0 : plan.length - bin];
}

/// Turns a vector of signals for each of `lanes` bins into a vector of bins for each signal, or back.
[[gnu::noinline]] inline void transpose_parts(const Complex* from, std::size_t from_stride, Complex* to,
                                              std::size_t to_stride) {
  for (const auto part : {&Complex::re, &Complex::im}) {
    Floats square[lanes<float>];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes<float>; ++i) square[i] = from[i * from_stride].*part;
    transpose(square);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes<float>; ++i) to[i * to_stride].*part = square[i];
  }
}

/// Parts `lanes` bins of a scrambled spectrum, from `first_bin` on, into twice the spectra of the two
/// signals. `of_real[i * stride]` gets those of lane i's real part, a bin in each lane, with zeros past the
/// half spectrum.
inline void split_pairs(const FftPlan& plan, const Complex* data, std::size_t first_bin, Complex* of_real,
                        Complex* of_imaginary, std::size_t stride) {
  Complex first[lanes<float>];
  Complex second[lanes<float>];
  for (std::size_t i = 0; i < lanes<float>; ++i) {
    const std::size_t bin = first_bin + i;
    if (bin < half_spectrum(plan)) {
      const Complex positive = data[plan.place[bin]];
      const Complex negative = data[place_of_negative(plan, bin)];
      first[i] = {positive.re + negative.re, positive.im - negative.im};
      second[i] = {positive.im + negative.im, negative.re - positive.re};
    } else {
      first[i] = second[i] = Complex{};
    }
  }
  transpose_parts(first, 1, of_real, stride);
  transpose_parts(second, 1, of_imaginary, stride);
}

/// The way back, without the factor of two.
inline void join_pairs(const FftPlan& plan, Complex* data, std::size_t first_bin, const Complex* of_real,
                       const Complex* of_imaginary, std::size_t stride) {
  Complex first[lanes<float>];
  Complex second[lanes<float>];
  transpose_parts(of_real, stride, first, 1);
  transpose_parts(of_imaginary, stride, second, 1);
  for (std::size_t i = 0; i < lanes<float> && first_bin + i < half_spectrum(plan); ++i) {
    const std::size_t bin = first_bin + i;
    data[place_of_negative(plan, bin)] = {first[i].re + second[i].im, second[i].re - first[i].im};
    data[plan.place[bin]] = {first[i].re - second[i].im, first[i].im + second[i].re};
  }
}

}  // namespace sinoflow::SINOFLOW_ISA
