#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/distributed/communicator.hpp"

namespace sinoflow::inline runtime {

/// Where a rank runs.
struct RankPlacement {
  std::string host;
  /// Those that it may be scheduled on.
  std::vector<std::size_t> cores;
};

/// What a rank has of its node.
struct NodeShare {
  /// Among the ranks of the node.
  std::size_t rank = 0;
  std::size_t ranks = 1;
  /// A core that several may use counts in part for each.
  std::size_t cores = 1;
  /// The cores that any of them may use.
  std::size_t cores_in_use = 1;
};

NodeShare share_of_node(const std::vector<RankPlacement>& placements, std::size_t rank);

/// Of this process, with its part of a cgroup's quota. All ranks call it.
NodeShare share_of_node(Communicator& communicator);

/// Where a launcher has left most of a node idle.
std::optional<std::string> warning_of_binding(const NodeShare& node);

}  // namespace sinoflow::inline runtime
