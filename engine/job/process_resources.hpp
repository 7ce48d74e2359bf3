#pragma once

#include "cli/options.hpp"
#include "engine/job/opening.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow {

/// For the program and its libraries. It measures the process, so call it once they have all started.
/// `counted` is what is resident now and has a place of its own in the plan.
Bytes library_allowance(const Opening& opening, Bytes counted);

/// The threads, the budget and that allowance, as the flags and this machine have them. One of several
/// `processes` has an allowance for MPI too.
Resources process_resources(const MemoryChoice& max_memory, std::optional<std::size_t> threads,
                            const Opening& opening, Bytes counted, std::size_t processes = 1);

}  // namespace sinoflow
