// What the two versions of each line method have in common, besides the maths.
#pragma once

#include <string>
#include <vector>

#include "methods/lines/line_kernels.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {

struct FlatFieldRecipe {
  Shape shape;
  Correction correction;
  bool watches_bounds = false;

  /// One for each bound on which half of the volume has ended.
  std::vector<std::string> warnings(const BoundCounts& counts) const;
};

struct MinusLogRecipe {};

struct StatisticsRecipe {
  Shape shape;
};

}  // namespace sinoflow
