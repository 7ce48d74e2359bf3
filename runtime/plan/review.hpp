// What is wrong or unwise in a plan, though each of its steps is right by itself.
#pragma once

#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// Throws Error for steps that cannot give a right result together, for two that would write the same files,
/// and for each `Needs::objection` that the result rests on.
void check_steps_together(const Trace& trace);

/// To a plan that is complete. The steps' own warnings are among them.
void add_warnings(Plan& plan);

}  // namespace sinoflow::inline runtime
