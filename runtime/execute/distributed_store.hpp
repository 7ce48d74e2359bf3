#pragma once

#include <memory>

#include "runtime/core/streams.hpp"
#include "runtime/execute/run_context.hpp"

namespace sinoflow::inline runtime {

/// A store that lies spread over the ranks: each holds what it will read in the next section.
///
/// It fills in rounds. In each, every rank sends every other the part of one block that the other needs. So a
/// slice crosses the network once, and goes to a disk at most once.
/// `own` has this rank's part of the store of `section`, and is null where that is empty.
std::unique_ptr<Store> distribute_store(const RunContext& run, std::size_t section,
                                        std::unique_ptr<Store> own);

}  // namespace sinoflow::inline runtime
