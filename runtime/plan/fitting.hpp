#pragma once

#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// What is resident outside the leases, with this many workers.
Bytes allowance_for(const Plan& plan, const Resources& resources);

/// Grows a plan that fits `plan.budget` with one worker, the smallest blocks and nothing stored in memory.
/// In this order: workers, lanes, overlapping I/O, batches and blocks, and the stores' share in memory.
/// Each stops where more would be no faster.
void fit_to_budget(Plan& plan, const Resources& resources);

}  // namespace sinoflow::inline runtime
