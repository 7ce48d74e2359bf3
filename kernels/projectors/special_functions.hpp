#pragma once

#include <cmath>
#include <numbers>

namespace sinoflow::inline kernels {

/// The modified Bessel function of order 0, by its series, for |x| up to about 100. Not every standard
/// library has one.
inline double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int n = 1; term > 1e-17 * sum; ++n) {
    term *= x * x / (4.0 * n * n);
    sum += term;
  }
  return sum;
}

inline double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

}  // namespace sinoflow::inline kernels
