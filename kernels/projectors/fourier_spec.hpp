#pragma once

#include "kernels/projectors/backprojection.hpp"
#include "kernels/projectors/fourier_kernels.hpp"

namespace sinoflow::inline kernels {

/// One axis of the slice, and of the grid that it is cut from.
struct AxisSpec {
  std::size_t voxels = 0;
  /// A multiple of 16: it is even, longer than the window's overhang, and has quick passes.
  std::size_t cells = 0;
  double axis = 0;
  /// A factor for the voxels at an offset from the axis.
  std::function<double(double offset)> shading;

  /// Where a voxel lies in the grid's inverse transform.
  std::size_t source(std::size_t voxel) const;
  /// The factor that shades a voxel, and undoes the gridding window.
  float gain(std::size_t voxel, const GriddingWindow& window) const;
};

/// Each line is filtered circularly, and read with band-limited interpolation. The padded line repeats for
/// ever.
struct FourierSpec : Backprojection {
  /// The axis lies on a voxel, and no side of the slice is longer than a padded line, which has at least 4
  /// samples. `taps` is one of GriddingWindow's. The offsets for `shading` are to the right for a column, and
  /// upwards for a row.
  FourierSpec(
      const Backprojection& job, std::size_t taps,
      const std::function<double(double offset)>& shading = [](double) { return 1.0; });

  std::size_t bins() const { return padding.length / 2 + 1; }
  /// The filter, times the shift that brings the axis to the origin. It is for lines that were transformed in
  /// pairs and parted without halving, and for bins whose conjugates are added later.
  Phasor response(std::size_t bin) const;
  std::vector<Phasor> response_table() const;

  /// -1 if an angle's ray is turned round, and otherwise 1.
  float turn(std::size_t angle) const;
  Ray ray(std::uint32_t angle) const;

  GriddingWindow window;
  AxisSpec across;
  AxisSpec down;
};

}  // namespace sinoflow::inline kernels
