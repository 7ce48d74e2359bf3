#pragma once

#include <cstddef>

namespace sinoflow::inline kernels {

/// The weights with which a polar sample is spread over the nearest cells of the Cartesian grid.
///
/// It is a Kaiser-Bessel window less its end value, as a polynomial: that needs no table, and is exactly 0
/// from `taps / 2` cells on. At a distance d it is the sum of `coefficients[n] z^(n + 1)`, where z is
/// `(taps / 2)^2 - d^2`.
struct GriddingWindow {
  /// The grid is at least this much larger than the slice.
  static constexpr double oversampling = 1.6;
  /// Good to about 1e-3 and 2e-5.
  static constexpr std::size_t narrow = 4;
  static constexpr std::size_t wide = 6;

  static constexpr std::size_t terms_for(std::size_t taps) { return 3 * taps / 2 - 1; }

  /// `taps` is `narrow` or `wide`.
  static GriddingWindow with(std::size_t taps);

  double at(double distance) const;

  /// The factor by which gridding darkens a voxel at `position`, as a fraction of the grid from the axis.
  double transform(double position) const;

  std::size_t taps = narrow;
  float coefficients[8] = {};
};

}  // namespace sinoflow::inline kernels
