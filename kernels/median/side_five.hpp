// The median of 5 x 5 x 5 from its five groups of 25, for vectors of keys on the host and single keys on a
// device. Neighbouring windows have four groups in common, of whose keys only the middle 26 can be the
// median.
#pragma once

#include "kernels/median/network.hpp"
#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

inline constexpr std::size_t group_of_five = 25;
inline constexpr std::size_t candidates_of_five = group_of_five + 1;

/// For a square of 5 x 5.
inline constexpr auto median_of_group = [] {
  Network<group_of_five> network(group_of_five);
  const auto sorted = network.sort(Wires<group_of_five>::inputs(0, group_of_five));
  network.finish(sorted.part(group_of_five / 2, group_of_five / 2 + 1));
  return network;
}();

/// Of two sorted groups.
inline constexpr auto pair_of_groups = [] {
  using List = Wires<2 * group_of_five>;
  Network<2 * group_of_five> network(2 * group_of_five);
  network.finish(
      network.merge(List::inputs(0, group_of_five), List::inputs(group_of_five, 2 * group_of_five)));
  return network;
}();

/// From two such pairs, the candidates in order.
inline constexpr auto middle_of_pairs = [] {
  constexpr std::size_t keys = 4 * group_of_five;
  Network<keys> network(keys);
  const Wires<keys> merged =
      network.merge(Wires<keys>::inputs(0, keys / 2), Wires<keys>::inputs(keys / 2, keys));
  network.finish(merged.part((keys - candidates_of_five) / 2, (keys + candidates_of_five) / 2));
  return network;
}();

/// With the fifth group, sorted. Any 26 keys that are the lowest of the two lists reach up to the median or
/// past it, and one choice does not pass it.
template <class Key>
SINOFLOW_HOST_AND_DEVICE Key median_of_candidates(const Key* candidates, const Key* group) {
  Key median = candidates[group_of_five];
  for (std::size_t n = 0; n < group_of_five; ++n)
    median = minimum(median, maximum(candidates[n], group[group_of_five - 1 - n]));
  return median;
}

}  // namespace sinoflow::inline kernels
