#include "runtime/ranks/node_share.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <sstream>

#include "runtime/host/limits.hpp"

namespace sinoflow {

NodeShare share_of_node(const std::vector<Placement>& placements, std::size_t rank) {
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

NodeShare share_of_node(Team& team) {
  std::string own = host_name() + "\n";
  for (const std::size_t core : allowed_cores()) own += std::to_string(core) + " ";
  std::vector<Placement> placements;
  for (const std::string& text : team.gather(own)) {
    std::istringstream words(text);
    Placement& placement = placements.emplace_back();
    std::getline(words, placement.host);
    placement.cores.assign(std::istream_iterator<std::size_t>(words), {});
  }
  NodeShare share = share_of_node(placements, team.rank());
  Host unbound = Host::current();
  unbound.allowed_cores = std::numeric_limits<std::size_t>::max();
  share.cores = std::clamp<std::size_t>(usable_cores(unbound) / share.ranks, 1, share.cores);
  return share;
}

}  // namespace sinoflow
