// How the work and the stores of a run are divided among its ranks.
#pragma once

#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// Gives each rank a run of the section's slices, and sizes the pass for the longest.
void assign_shares(SectionPlan& section, const Plan& plan);

/// One rank takes a whole run of a probe: the one in whose share it starts.
bool takes_run(const SectionPlan& section, std::size_t rank, const PassPlan& probe, Range run);

/// What `rank` holds of the store that `section` fills. It may have no slices.
BandLayout store_part(const Plan& plan, std::size_t section, std::size_t rank);

/// By all ranks together.
Bytes spilled_bytes(const Plan& plan, std::size_t section);

/// What a rank holds for the next section: its part of a store, or the cached slices of a saved result.
std::optional<BandLayout> held_part(const Plan& plan, std::size_t section, std::size_t rank);

}  // namespace sinoflow::inline runtime
