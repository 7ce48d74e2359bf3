// All ranks make the same plan, since they make it from the least that any of them has.
#pragma once

#include "cli/job/preflight.hpp"
#include "runtime/ranks/node_share.hpp"

namespace sinoflow {

/// From what a rank would have alone. What the flags give is for each rank, and the rest is divided.
void agree_on(Resources& resources, const JobOptions& options, Team& team, const NodeShare& node);
void agree_on(Machine& machine, Team& team, const NodeShare& node);

/// Throws Error where a rank gives another text than the first does. `what` names it.
void require_same(const std::string& text, const std::string& what, const std::string& mend, Team& team);

// Texts for that. Ranks that differed in either would not send what the others wait for.
std::string kinds_of_limits(const JobOptions& options);
std::string plan_fingerprint(const Plan& plan);

}  // namespace sinoflow
