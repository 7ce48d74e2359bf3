#pragma once

#include <vector>

#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::inline runtime {

/// Refuses the tags `!Sweep` and `!SweepRange` at any depth of `value`.
void expect_no_sweep(const Value& value);

/// The step once for each value, or nothing where no parameter is marked with a list of values. It records
/// the mark in `pipeline`, which may have only one. JSON has no tags, so there a list or a range in place of
/// a single value is the mark. Throws Error.
std::vector<WrittenStep> spread_sweep(const WrittenStep& written, const MethodEntry& entry, bool is_json,
                                      Pipeline& pipeline);

}  // namespace sinoflow::inline runtime
