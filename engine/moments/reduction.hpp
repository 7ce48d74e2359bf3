#pragma once

#include "engine/moments/accumulators.hpp"
#include "engine/moments/schedule.hpp"

namespace sinoflow::moments {

/// Takes one result for the positions of a tile, the last axis fastest.
using ResultSink = FunctionRef<void(const Moment& moment, const Box& tile, std::span<const double> values)>;

/// Reads the arrays and hands over all their moments. It leases `leased_bytes`. Returns how many chunks of
/// each array were not stored.
std::vector<std::size_t> reduce(const Operands& operands, const Schedule& schedule, MemoryBudget& budget,
                                ResultSink results, const ProgressRange& progress);

}  // namespace sinoflow::moments
