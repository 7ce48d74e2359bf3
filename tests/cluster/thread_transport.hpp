#pragma once

#include <functional>

#include "runtime/distributed/communicator.hpp"

namespace sinoflow::testing {

/// Runs `rank` on that many threads, which talk as processes would.
void on_ranks(std::size_t count, const std::function<void(Communicator&)>& rank);

}  // namespace sinoflow::testing
