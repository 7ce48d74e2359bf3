#pragma once

#include <atomic>
#include <memory>

#include "runtime/core/streams.hpp"
#include "runtime/execute/run_context.hpp"

namespace sinoflow::inline runtime {

/// Interpolates the scan's NaN and infinity along their rows as it is read, since a filter or a
/// reconstruction would spread one over its whole slice. A row that never holds a number becomes 0, and one
/// that lacks them in only some projections is refused.
///
/// Gives `scan` itself where it holds integers, or where the first step is there to deal with such values.
std::unique_ptr<Source> repairing_non_finite(std::unique_ptr<Source> scan, const RunContext& run,
                                             std::atomic<bool>& has_repaired);

}  // namespace sinoflow::inline runtime
