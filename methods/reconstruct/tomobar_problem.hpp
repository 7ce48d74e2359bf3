#pragma once

#include "kernels/projectors/problem.hpp"
#include "methods/reconstruct/recon_parameters.hpp"

namespace sinoflow {

struct PlannedProblem {
  IterativeProblem problem;
  /// With `HostProblem::lanes()`.
  Needs needs;
};

/// The grid of ToMoBAR's iterative methods. Without padding it is the slice, which is masked at the end. With
/// padding it is as wide as the padded lines, and the slice is cut out of it unmasked.
PlannedProblem plan_tomobar_problem(const TomobarParameters& parameters, const Volume& input);

}  // namespace sinoflow
