#pragma once

#include "engine/moments/result_file.hpp"
#include "engine/moments/schedule.hpp"

namespace sinoflow::engine::moments {

/// Reads the arrays and writes all their moments, within `leased_bytes`. Warns of chunks that are not stored.
void reduce(const Inputs& inputs, const Schedule& schedule, ResultFile& results, RunObserver& observer);

}  // namespace sinoflow::engine::moments
