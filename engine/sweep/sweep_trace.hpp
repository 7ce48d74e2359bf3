#pragma once

#include "engine/sweep/sweep.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// Traces a pipeline, and makes each value of its sweep, if it has one, a branch that keeps the middle row of
/// the preview. So the steps before it run once, and those after it see a row for each value. Throws Error.
Trace trace_with_sweep(const Pipeline& pipeline, const Volume& scan, bool has_device);

/// Null for a plan that has none.
const Sweep* sweep_of(const Plan& plan);

}  // namespace sinoflow::engine
