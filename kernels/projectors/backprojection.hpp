#pragma once

#include "kernels/projectors/ramp_filters.hpp"
#include "kernels/projectors/slice_geometry.hpp"
#include "runtime/core/angles.hpp"

namespace sinoflow::inline kernels {

/// Filters each padded line of a sinogram circularly.
struct LineFilterSpec {
  /// The filter for any bin of a padded line's complex transform, over the length.
  float response(std::size_t bin) const {
    const std::size_t length = padding.length;
    return static_cast<float>(filter(2 * bin > length ? length - bin : bin) / static_cast<double>(length));
  }

  LinePadding padding;
  FilterResponse filter;
  /// One for each line, as in Backprojection.
  std::vector<float> weights;
};

/// A filtered backprojection, whichever way and wherever it is worked out.
struct Backprojection {
  Angles angles;
  LinePadding padding;
  SliceGeometry geometry;
  FilterResponse filter;
  /// On the detector, before padding.
  double centre = 0;
  /// A factor on each angle's line. Empty is 1 for all. With 0 the line is not read: lines are transformed in
  /// pairs, and its rounding errors would reach the other.
  std::vector<float> weights;

  std::vector<float> weight_table() const {
    return weights.empty() ? std::vector<float>(angles.size(), 1) : weights;
  }
};

/// Each line is filtered circularly, and read with linear interpolation. Beyond what is kept of the padded
/// line there are zeros.
struct DirectSpec : Backprojection {
  LineFilterSpec line_filter() const { return {padding, filter, weight_table()}; }

  /// Samples from the start of the padded line.
  std::size_t kept = padding.length;
};

}  // namespace sinoflow::inline kernels
