#pragma once

#include "cli/options.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow {

/// For the program and its libraries. It measures the process, so call it once they have all started.
/// `counted` is what is resident now and has a place of its own in the plan.
Bytes library_allowance(Bytes counted);

/// That allowance, for one of several ranks. It is the same before MPI has started as after.
Bytes allowance_with_mpi(Bytes allowance, std::size_t ranks);

/// The threads, the budget and that allowance, as the flags and this machine have them.
Resources process_resources(const MemoryChoice& max_memory, std::optional<std::size_t> threads,
                            Bytes counted);

}  // namespace sinoflow
