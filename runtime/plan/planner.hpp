#pragma once

#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// Reads no pixels and writes no files. Without a device, the plan follows from the arguments alone. With
/// one, it also creates cuFFT plans to learn the sizes of their work areas, so it depends on the card and on
/// cuFFT. The pipeline must outlive the plan. Throws Error where a method refuses its input, or where the job
/// cannot fit in `resources.max_memory`.
Plan make_plan(const Pipeline& pipeline, const ScanLayout& scan, const Resources& resources);
/// The same for steps that the caller has traced, which may include branches.
Plan make_plan(Trace trace, const ScanLayout& scan, const Resources& resources);

}  // namespace sinoflow::inline runtime
