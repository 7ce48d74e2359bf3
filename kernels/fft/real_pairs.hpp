// Two real signals for the price of one transform: as its real and its imaginary part. For *.simd.cpp files
// alone.
#pragma once

#include "kernels/fft/lane_fft.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Bins that a real signal needs. The others are their conjugates.
inline std::size_t half_spectrum(const FftPlan& plan) { return plan.length / 2 + 1; }

/// Parts `lanes` bins of a scrambled spectrum into twice the spectra of the two signals.
/// `of_real[i * stride]` gets those of lane i's real part, a bin in each lane.
inline void split_pairs(const Complex* data, const BinPlaces* bins, Complex* of_real, Complex* of_imaginary,
                        std::size_t stride) {
  const auto positive = [=](std::size_t i) -> const Complex& { return data[bins[i].positive]; };
  const auto negative = [=](std::size_t i) -> const Complex& { return data[bins[i].negative]; };
  transpose_between([=](std::size_t i) { return positive(i).re + negative(i).re; },
                    [=](std::size_t i) -> Floats& { return of_real[i * stride].re; });
  transpose_between([=](std::size_t i) { return positive(i).im - negative(i).im; },
                    [=](std::size_t i) -> Floats& { return of_real[i * stride].im; });
  transpose_between([=](std::size_t i) { return positive(i).im + negative(i).im; },
                    [=](std::size_t i) -> Floats& { return of_imaginary[i * stride].re; });
  transpose_between([=](std::size_t i) { return negative(i).re - positive(i).re; },
                    [=](std::size_t i) -> Floats& { return of_imaginary[i * stride].im; });
}

/// The same for the bins from `first_bin` on, with zeros past the half spectrum.
inline void split_pairs(const FftPlan& plan, const Complex* data, std::size_t first_bin, Complex* of_real,
                        Complex* of_imaginary, std::size_t stride) {
  BinPlaces bins[lanes<float>];
  Ints is_inside{};
  for (std::size_t i = 0; i < lanes<float>; ++i) {
    bins[i] = places_of(plan, minimum(first_bin + i, half_spectrum(plan) - 1));
    is_inside[i] = first_bin + i < half_spectrum(plan) ? -1 : 0;
  }
  split_pairs(data, bins, of_real, of_imaginary, stride);
  if (first_bin + lanes<float> <= half_spectrum(plan)) return;
  const auto inside = [=](Complex x) {
    return Complex{is_inside ? x.re : Floats{}, is_inside ? x.im : Floats{}};
  };
  for (std::size_t i = 0; i < lanes<float>; ++i) {
    of_real[i * stride] = inside(of_real[i * stride]);
    of_imaginary[i * stride] = inside(of_imaginary[i * stride]);
  }
}

/// The way back, without the factor of two.
inline void join_pairs(Complex* data, const BinPlaces* bins, const Complex* of_real,
                       const Complex* of_imaginary, std::size_t stride) {
  const auto first = [=](std::size_t i) -> const Complex& { return of_real[i * stride]; };
  const auto second = [=](std::size_t i) -> const Complex& { return of_imaginary[i * stride]; };
  transpose_between([=](std::size_t i) { return first(i).re + second(i).im; },
                    [=](std::size_t i) -> Floats& { return data[bins[i].negative].re; });
  transpose_between([=](std::size_t i) { return second(i).re - first(i).im; },
                    [=](std::size_t i) -> Floats& { return data[bins[i].negative].im; });
  transpose_between([=](std::size_t i) { return first(i).re - second(i).im; },
                    [=](std::size_t i) -> Floats& { return data[bins[i].positive].re; });
  transpose_between([=](std::size_t i) { return first(i).im + second(i).re; },
                    [=](std::size_t i) -> Floats& { return data[bins[i].positive].im; });
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
