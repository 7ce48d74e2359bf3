#pragma once

#include "cli/moments/result_file.hpp"
#include "cli/moments/schedule.hpp"
#include "runtime/run/journal.hpp"

namespace sinoflow::moments {

/// Reads the inputs and writes all their moments. It leases `leased_bytes`, and counts progress in slices
/// across the axis.
void reduce(const Inputs& inputs, const Schedule& schedule, MemoryBudget& budget, ResultFile& results,
            Journal& journal);

}  // namespace sinoflow::moments
