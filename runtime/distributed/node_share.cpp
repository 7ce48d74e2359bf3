#include "runtime/distributed/node_share.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "runtime/distributed/launch.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Its hardware threads count as one.
bool is_bound_to_one_core() {
  std::set<std::string> cores;
  for (const std::size_t thread : allowed_cores()) {
    const std::string siblings =
        read_small_file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", thread));
    cores.insert(siblings.empty() ? std::to_string(thread) : siblings);
  }
  return cores.size() == 1;
}

}  // namespace

NodeShare share_of_node(const std::vector<RankPlacement>& placements, std::size_t rank) {
  NodeShare share{.ranks = 0};
  std::map<std::size_t, double> users;
  for (std::size_t other = 0; other < placements.size(); ++other) {
    if (placements[other].host != placements[rank].host) continue;
    if (other == rank) share.rank = share.ranks;
    ++share.ranks;
    for (const std::size_t core : placements[other].cores) ++users[core];
  }
  constexpr double rounding_error = 1e-6;
  double cores = rounding_error;
  for (const std::size_t core : placements[rank].cores) cores += 1 / users[core];
  share.cores = std::max<std::size_t>(static_cast<std::size_t>(cores), 1);
  share.cores_in_use = users.size();
  return share;
}

NodeShare share_of_node(Communicator& communicator) {
  std::string own = host_name() + "\n";
  for (const std::size_t core : allowed_cores()) own += std::to_string(core) + " ";
  std::vector<RankPlacement> placements;
  for (const std::string& text : communicator.all_gather(own)) {
    std::istringstream words(text);
    RankPlacement& placement = placements.emplace_back();
    std::getline(words, placement.host);
    placement.cores.assign(std::istream_iterator<std::size_t>(words), {});
  }
  NodeShare share = share_of_node(placements, communicator.rank());
  Host unbound = Host::current();
  unbound.allowed_cores = std::numeric_limits<std::size_t>::max();
  share.cores = std::clamp<std::size_t>(usable_cores(unbound) / share.ranks, 1, share.cores);
  return share;
}

std::optional<std::string> warning_of_binding(const NodeShare& node) {
  const std::size_t cores = std::thread::hardware_concurrency();
  if (!current_launch() || 2 * node.cores_in_use > cores || !is_bound_to_one_core()) return std::nullopt;
  return fmt::format(
      "each rank is bound to one core, so the ranks use {} of this node's {}; for more, give srun "
      "--cpus-per-task, or mpirun --bind-to none",
      node.cores_in_use, cores);
}

}  // namespace sinoflow::inline runtime
