#pragma once

#include "runtime/plan/trace.hpp"

namespace sinoflow::engine {

/// The rows of the whole preview `scan` that the side outputs depend on, and the `wanted` rows of the
/// branches or else the last step. Those may be none where the last step is an observer.
Range rows_to_load(const Trace& trace, const Volume& scan, Range wanted);

}  // namespace sinoflow::engine
