#pragma once

#include <optional>
#include <vector>

#include "kernels/projectors/fourier_spec.hpp"
#include "kernels/simd/planes.hpp"
#include "runtime/core/angles.hpp"

namespace sinoflow::inline kernels {

/// The circle about the axis that all directions see, in the columns of the solver's sinograms.
struct FieldOfView {
  /// The columns at an end of it, and those next to them, that tell of the sample beyond.
  SINOFLOW_HOST_AND_DEVICE std::size_t end_width() const { return 1 + static_cast<std::size_t>(radius / 20); }
  SINOFLOW_HOST_AND_DEVICE std::size_t band_width() const { return static_cast<std::size_t>(radius / 4); }

  double radius = 0;
  /// Its outermost columns. About an offset axis, the lines reach only one of them.
  std::size_t first = 0;
  std::size_t last = 0;
  bool has_left = true;
  bool has_right = true;
  /// The sample is solved for up to this far from the axis.
  double kept_radius = 0;
};

/// All that an iterative reconstruction needs to know but its solver: which sinograms the solver sees, on
/// which grid it works, and what of that grid is the result.
struct IterativeProblem {
  /// Of the input's projections.
  Angles angles;
  /// The projection in each line of the solver's sinograms, so that any subset can be a range of lines. Empty
  /// is all of them in turn.
  std::vector<std::size_t> order;
  /// The solver's sinograms have `padding.length` columns.
  LinePadding padding;
  /// On the detector, before padding.
  double centre = 0;
  /// Its mask is not used.
  SliceGeometry grid;
  /// Its whole slice is the middle of the grid, from row `(grid.rows - result.whole_rows) / 2` on, and so for
  /// columns. Its axis is not used.
  SliceGeometry result;
  /// A factor on the result.
  float gain = 1;
  /// With it, the sample may be wider than the grid; see exterior.hpp.
  std::optional<FieldOfView> view;
  /// For each column, how much its rays count. Empty is 1 for all. Only with `view`.
  std::vector<float> ray_weights;
  /// With it, the projectors are this backprojection and its transpose, which take all lines at once.
  std::optional<FourierSpec> fourier;

  std::size_t projection_in(std::size_t line) const { return order.empty() ? line : order[line]; }
  std::vector<double> angles_of_lines() const {
    std::vector<double> ordered(all_lines().size());
    for (std::size_t line = 0; line < ordered.size(); ++line) ordered[line] = angles[projection_in(line)];
    return ordered;
  }

  double padded_centre() const { return within_reach(centre + static_cast<double>(padding.before)); }
  Range all_lines() const { return {0, order.empty() ? angles.size() : order.size()}; }
  PlaneShape image_shape() const { return {grid.rows, grid.columns}; }
  PlaneShape sinogram_shape() const { return {all_lines().size(), padding.length}; }
  PlaneShape largest_subset(std::size_t subsets) const {
    return {divide_up(all_lines().size(), subsets), padding.length};
  }
};

/// The Fourier backprojection between the problem's lines and its grid, which has its axis on a voxel.
/// `filter` takes cycles per pixel.
FourierSpec fourier_projectors(const IterativeProblem& problem, const std::function<double(double)>& filter);

/// One of `count` consecutive runs of `lines`. The first `lines % count` are one longer than the others.
inline Range subset_of(std::size_t lines, std::size_t count, std::size_t index) {
  const auto start = [=](std::size_t n) {
    return n * (lines / count) + (n < lines % count ? n : lines % count);
  };
  return {start(index), start(index + 1)};
}

/// The order in which subset s of `count` holds projections s, s + count, s + 2 count and so on.
inline std::vector<std::size_t> interleaved_order(std::size_t projections, std::size_t count) {
  std::vector<std::size_t> order;
  for (std::size_t subset = 0; subset < count; ++subset) {
    for (std::size_t angle = subset; angle < projections; angle += count) order.push_back(angle);
  }
  return order;
}

}  // namespace sinoflow::inline kernels
