#pragma once

#include <optional>

#include "methods/centre/survey/sinogram.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// The columns at a sinogram's sides that the sample never reaches.
struct Air {
  explicit Air(const Sinogram& sinogram);

  /// Empty at a side that has none.
  Range left;
  Range right;
  /// Its attenuation, which is 0 with the right flats.
  std::optional<double> level;
  /// The least attenuation that is common, in air or not.
  double brightest = 0;
  /// The first and the last column are as bright as the flats, though there may be too few for a level.
  bool reaches_both_ends = false;

  /// At one level. Otherwise one of them may lie within a tube.
  bool is_on_both_sides = false;
};

}  // namespace sinoflow::methods
