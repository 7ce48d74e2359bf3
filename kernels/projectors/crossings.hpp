// Joseph, IEEE Trans. Med. Imaging 1, 192 (1982): a ray steps through the rows or the columns of the image,
// whichever it crosses more steeply, and interpolates linearly within each.
#pragma once

#include <vector>

#include "kernels/projectors/problem.hpp"

namespace sinoflow {

/// The ray of bin t crosses row or column n at `origin + t * per_bin + n * per_step`.
struct Crossings {
  double origin;
  /// Between 1 and the root of 2 in size, which is also the length of a step.
  double per_bin;
  /// At most 1 in size.
  double per_step;
  bool steps_through_columns;
};

/// For each line of the solver's sinograms.
std::vector<Crossings> crossings_table(const IterativeProblem& problem);

}  // namespace sinoflow
