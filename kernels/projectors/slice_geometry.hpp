#pragma once

#include <cstddef>

#include "kernels/simd/value_maths.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// No side of a slice, and no padded line, is longer. Indices are then exact as floats, and sizes cannot
/// overflow.
inline constexpr std::size_t longest_recon_line = std::size_t{1} << 20U;

/// Limits a place on the detector to where no voxel sees the line any more, but bins still fit an int.
inline double within_reach(double column) {
  constexpr double far = 4 * longest_recon_line;
  return column < -far ? -far : (column > far ? far : column);
}

/// Voxel (i, j) projects to `centre + (j - axis_column) cos(angle) - (i - axis_row) sin(angle)`.
struct SliceGeometry {
  std::size_t rows = 0;
  std::size_t columns = 0;
  double axis_row = 0;
  double axis_column = 0;
  /// Voxels further than this from (whole_rows / 2 - mask_rise, whole_columns / 2) of the whole slice are 0.
  double mask_radius = __builtin_inf();
  std::size_t mask_rise = 0;
  /// The slice that this is a region of, and where it starts there.
  std::size_t whole_rows = rows;
  std::size_t whole_columns = columns;
  std::size_t top = 0;
  std::size_t left = 0;

  /// Of a whole slice.
  SliceGeometry region(Range of_rows, Range of_columns) const;

  /// The columns of `row` that the mask leaves, and none past the last row.
  Range kept_columns(std::size_t row) const;
};

/// From 0 to 1 as `x` is, and level at both ends.
SINOFLOW_HOST_AND_DEVICE float smooth_step(float x) { return x * x * (3 - 2 * x); }

/// How a line of the detector becomes one period of the signal that is filtered.
struct LinePadding {
  std::size_t length = 0;
  /// Samples in front of the detector's first column.
  std::size_t before = 0;
  /// Otherwise the padding is zeros.
  bool repeats_edges = false;
  /// The line holds transmissions, not line integrals.
  bool minus_log = false;
  /// An edge is repeated at most so many times, and then come zeros.
  std::size_t reach = longest_recon_line;
  /// Over its reach, a repeated edge falls smoothly to zero.
  bool fades = false;
  /// In place of all that, with nothing in front: the nearer end of the line goes on as its mirror image.
  bool mirrors = false;

  /// The column that sample `x` then holds.
  SINOFLOW_HOST_AND_DEVICE int mirrored(int x, int columns) const {
    const int from_end = static_cast<int>(length) - 1 - x;
    if (x < columns) return x;
    return x - columns < from_end ? maximum(2 * columns - 1 - x, 0) : minimum(from_end, columns - 1);
  }

  /// NaN would spread over the whole slice, so a value with no logarithm gives 0, as after `minus_log`.
  SINOFLOW_HOST_AND_DEVICE float line_integral(float value) const {
    return minus_log ? finite_or_zero<OneLane>(-logf(value)) : value;
  }

  /// The factor on an edge, `distance` samples beyond it.
  SINOFLOW_HOST_AND_DEVICE float edge_share(int distance) const {
    const auto last = static_cast<int>(reach);
    if (!repeats_edges || distance > last) return 0;
    return fades ? smooth_step(1 - static_cast<float>(distance) / static_cast<float>(last + 1)) : 1;
  }
};

}  // namespace sinoflow::inline kernels
