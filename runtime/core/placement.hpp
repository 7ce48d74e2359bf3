#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace sinoflow::inline runtime {

/// How large a volume's voxels are, and where it lies in the sample. It is saved with them.
struct Placement {
  /// From one voxel to the next along each of the volume's axes, in the detector's pixels.
  std::array<double, 3> steps{1, 1, 1};
  /// Of one of those pixels at the sample, in micrometres.
  std::optional<double> pixel_size;
  /// The row of the full detector at which the first row or slice starts.
  std::int64_t first_row = 0;
  /// Of the sample's stage along the axis, in micrometres.
  std::optional<double> height;

  /// In micrometres, or else in the detector's pixels.
  double voxel_size(std::size_t axis) const { return steps.at(axis) * pixel_size.value_or(1); }
};

}  // namespace sinoflow::inline runtime
