#pragma once

#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "engine/run/rank_results.hpp"

namespace sinoflow::engine {

/// As `run_into_folder`, for a scan that is still being written.
Outcome follow_into_folder(const Request& request, Communicator& communicator, Observer& observer,
                           const std::stop_token& stop);

}  // namespace sinoflow::engine
