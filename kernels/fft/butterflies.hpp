// Forward transforms of 2, 3, 4, 5, 7 and 8 elements in registers. For lane_fft.simd.cpp alone.
#pragma once

#include "kernels/fft/lane_fft.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// a * factor + b.
inline Complex scaled_sum(Complex a, float factor, Complex b) {
  return {multiply_add(a.re, broadcast(factor), b.re), multiply_add(a.im, broadcast(factor), b.im)};
}

inline Complex times_minus_i(Complex a) { return {a.im, -a.re}; }

[[gnu::always_inline]] inline void butterfly(Complex (&x)[2]) {
  const Complex sum = x[0] + x[1];
  x[1] = x[0] - x[1];
  x[0] = sum;
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[4]) {
  const Complex even_sum = x[0] + x[2];
  const Complex even_difference = x[0] - x[2];
  const Complex odd_sum = x[1] + x[3];
  const Complex odd_difference = times_minus_i(x[1] - x[3]);
  x[0] = even_sum + odd_sum;
  x[1] = even_difference + odd_difference;
  x[2] = even_sum - odd_sum;
  x[3] = even_difference - odd_difference;
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[8]) {
  constexpr float root_half = 0.70710678118654752F;
  Complex even[4] = {x[0], x[2], x[4], x[6]};
  Complex odd[4] = {x[1], x[3], x[5], x[7]};
  butterfly(even);
  butterfly(odd);
  const Complex first = odd[1] + times_minus_i(odd[1]);
  const Complex third = times_minus_i(odd[3]) - odd[3];
  x[0] = even[0] + odd[0];
  x[4] = even[0] - odd[0];
  x[1] = scaled_sum(first, root_half, even[1]);
  x[5] = scaled_sum(first, -root_half, even[1]);
  x[2] = even[2] + times_minus_i(odd[2]);
  x[6] = even[2] - times_minus_i(odd[2]);
  x[3] = scaled_sum(third, root_half, even[3]);
  x[7] = scaled_sum(third, -root_half, even[3]);
}

/// exp(2 pi i step / radix), for a radix of 3, 5 or 7 and a step that is no multiple of it.
constexpr Phasor root_of_unity(std::size_t radix, std::size_t step) {
  constexpr Phasor upper_half[3][3] = {
      {{-0.5F, 0.86602540378443865F}},
      {{0.30901699437494742F, 0.95105651629515357F}, {-0.80901699437494742F, 0.58778525229247313F}},
      {{0.62348980185873353F, 0.78183148246802981F},
       {-0.22252093395631440F, 0.97492791218182361F},
       {-0.90096886790241913F, 0.43388373911755812F}}};
  step %= radix;
  const bool is_below = 2 * step > radix;
  const Phasor root = upper_half[radix / 2 - 1][(is_below ? radix - step : step) - 1];
  return {root.re, is_below ? -root.im : root.im};
}

/// An odd prime. Elements n and -n share their cosines and sines, and so do outputs k and -k.
template <std::size_t radix>
[[gnu::always_inline]] inline void butterfly(Complex (&x)[radix]) {
  constexpr std::size_t pairs = radix / 2;
  const Complex centre = x[0];
  Complex sums[pairs];
  Complex differences[pairs];
#pragma GCC unroll 3
  for (std::size_t n = 1; n <= pairs; ++n) {
    sums[n - 1] = x[n] + x[radix - n];
    differences[n - 1] = x[n] - x[radix - n];
    x[0] = x[0] + sums[n - 1];
  }
#pragma GCC unroll 3
  for (std::size_t k = 1; k <= pairs; ++k) {
    Complex cosines = scaled_sum(sums[0], root_of_unity(radix, k).re, centre);
    Complex sines = differences[0] * root_of_unity(radix, k).im;
#pragma GCC unroll 3
    for (std::size_t n = 2; n <= pairs; ++n) {
      cosines = scaled_sum(sums[n - 1], root_of_unity(radix, n * k).re, cosines);
      sines = scaled_sum(differences[n - 1], root_of_unity(radix, n * k).im, sines);
    }
    x[k] = cosines + times_minus_i(sines);
    x[radix - k] = cosines - times_minus_i(sines);
  }
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
