#pragma once

#include <cstdint>

#include "kernels/interpolate/line_pack.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline kernels {

/// Rays from a centre, as long as a slice allows and about a voxel apart at their ends. Both ways between the
/// grid and the slice take the nearest value, with TomoPy's rounding.
class PolarGrid {
 public:
  /// The cells of a grid are counted in 32 bits.
  static constexpr std::size_t most_radii = 26'000;

  PolarGrid() = default;
  PolarGrid(std::size_t rows, std::size_t columns, double centre_x, double centre_y);

  /// None where the centre is outside the slice.
  std::size_t radii() const { return radii_; }
  std::size_t rays() const { return rays_; }

  /// Reads up to a pack of rays, each from radius `-behind` to its end, into `values[-behind]` and on.
  /// Negative radii lie on the opposite ray. `behind` is below `radii()`.
  void read_rays(const float* slice, Range some_rays, std::size_t behind, float low, float high,
                 PackedValues* values) const;

  /// For each voxel of a row, `ray * ray_stride + radius`. One that is off the grid gets `radii()`.
  void locate_row(std::size_t row, std::size_t ray_stride, std::uint32_t* cells) const;

 private:
  std::size_t columns_ = 0;
  double centre_x_ = 0;
  double centre_y_ = 0;
  std::size_t radii_ = 0;
  std::size_t rays_ = 0;
};

}  // namespace sinoflow::inline kernels
