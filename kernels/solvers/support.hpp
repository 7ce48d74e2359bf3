#pragma once

#include "kernels/solvers/backend.hpp"

namespace sinoflow::inline kernels {

/// Where the sample may lie. Few rays see the grid beyond the view, so a solver takes very long to empty it,
/// and meanwhile makes up for that mass with a dark rim within.
struct Support {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t row, std::size_t column) const {
    const float down = static_cast<float>(row) - axis_row;
    const float across = static_cast<float>(column) - axis_column;
    const float radius = radii(slice, 0, 0);
    return down * down + across * across <= radius * radius ? images(slice, row, column) : 0;
  }

  /// Clears the rest of `planes`.
  template <class Backend>
  void confine(Backend& backend, const Planes& planes) const {
    if (radii.data != nullptr) backend.generate(planes, Support{radii, axis_row, axis_column, planes});
  }

  /// About the axis, for each slice. Without memory, it is all of the grid.
  ConstPlanes radii;
  float axis_row = 0;
  float axis_column = 0;
  /// What `confine` is working on.
  ConstPlanes images;
};

}  // namespace sinoflow::inline kernels
