#pragma once

#include "runtime/plan/plan.hpp"

namespace sinoflow {

/// A pure function of its arguments, which reads no pixels. The pipeline must outlive the plan.
/// Throws Error where a method refuses its input, or where the job cannot fit in `resources.max_memory`.
Plan make_plan(const Pipeline& pipeline, const ScanLayout& scan, const Resources& resources);

}  // namespace sinoflow
