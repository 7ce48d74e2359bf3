#pragma once

#include <functional>

#include "runtime/ranks/team.hpp"

namespace sinoflow::testing {

/// Runs `rank` on that many threads, which talk as processes would.
void on_ranks(std::size_t count, const std::function<void(Team&)>& rank);

}  // namespace sinoflow::testing
