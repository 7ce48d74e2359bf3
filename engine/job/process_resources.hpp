#pragma once

#include "engine/job/opening.hpp"
#include "engine/job/request.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// For the program and its libraries. It measures the process, so call it once they have all started.
/// `counted` is what is resident now and has a place of its own in the plan.
Bytes library_allowance(const Opening& opening, Bytes counted);

/// What the budget may be: of the process, or of what a job adds to one that it shares.
MemoryLimit memory_available_to(const Opening& opening);

void take_as_budget(const MemoryLimit& limit, Resources& resources);

/// The threads, the budget and that allowance, as the flags and this machine have them. One of several
/// `processes` has an allowance for MPI too.
Resources process_resources(const MemoryChoice& max_memory, std::optional<std::size_t> threads,
                            const Opening& opening, Bytes counted, std::size_t processes = 1);

// For the jobs that stream arrays without a plan.

/// Drops threads, down to one, until the budget has room for what so many would lease, and waiting requests
/// likewise. The allowance of the result covers their threads: all the rest of `max_memory` may be leased.
Resources fit_threads(Resources resources, FunctionRef<Bytes(std::size_t threads)> leased);

/// What a command may lease, if it needs at least `least_leased`. Refuses a budget that is too small, with
/// the least that will do. `job` begins the sentence "... needs 1 GiB", and `advice` follows the hint.
Bytes leasable_bytes(const Resources& resources, Bytes least_leased, const std::string& job,
                     const std::string& advice = {});

}  // namespace sinoflow::engine
