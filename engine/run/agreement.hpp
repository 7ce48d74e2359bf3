// All ranks make the same plan, since they make it from the least that any of them has.
#pragma once

#include "engine/job/preflight.hpp"
#include "runtime/distributed/node_share.hpp"

namespace sinoflow {

/// From what a rank would have alone. What the flags give is for each rank, and the rest is divided.
void agree_on(Resources& resources, const Request& request, Communicator& communicator,
              const NodeShare& node);
void agree_on(Machine& machine, Communicator& communicator, const NodeShare& node);

/// Throws Error where a rank gives another text than the first does. `what` names it.
void require_same(const std::string& text, const std::string& what, const std::string& hint,
                  Communicator& communicator);

// Texts for that. Ranks that differed in either would not send what the others wait for.
std::string kinds_of_limits(const Request& request);
std::string plan_fingerprint(const Plan& plan);

}  // namespace sinoflow
