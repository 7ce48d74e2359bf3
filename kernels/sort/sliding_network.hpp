// A network for the medians of neighbouring windows, which share most of their work.
#pragma once

#include "kernels/median/network.hpp"
#include "kernels/sort/tile.hpp"

namespace sinoflow::inline kernels {
namespace sliding_detail {

/// What is known of the windows `first` to `last`, from the inputs that lie in all of them.
template <std::size_t width>
struct Group {
  std::size_t first;
  std::size_t last;
  /// Those of the common inputs that can still be a median, in order.
  Wires<width> candidates;
  /// Of the median, among the candidates and the rest of a window.
  std::size_t rank;
};

/// Merges in what the windows have in common and the group that they came from had not, and halves them.
template <std::size_t width>
constexpr void refine(Network<width>& network, std::size_t size, Group<width> group, std::size_t known_begin,
                      std::size_t known_end, Wires<width>& medians) {
  const std::size_t begin = group.last;
  const std::size_t end = group.first + size > begin ? group.first + size : begin;
  Wires<width> fresh;
  for (std::size_t input = begin; input < end; ++input) {
    if (input < known_begin || input >= known_end) fresh.push(input);
  }
  const Wires<width> merged = network.merge(group.candidates, network.sort(fresh));

  // Each input still to come moves a candidate up by one place at most.
  const std::size_t to_come = size - (end - begin);
  const std::size_t too_low = group.rank > to_come ? group.rank - to_come : 0;
  const Wires<width> candidates =
      merged.part(too_low, group.rank < merged.size ? group.rank + 1 : merged.size);
  if (group.first == group.last) return medians.push(candidates.slots[0]);
  const std::size_t middle = (group.first + group.last) / 2;
  refine(network, size, {group.first, middle, candidates, group.rank - too_low}, begin, end, medians);
  refine(network, size, {middle + 1, group.last, candidates, group.rank - too_low}, begin, end, medians);
}

}  // namespace sliding_detail

/// Output `i` of `windows` is the upper median of the inputs `i` to `i + size - 1`. Neither passes `width`.
template <std::size_t width>
constexpr Network<width> sliding_median_network(std::size_t size, std::size_t windows) {
  Network<width> network(size + windows - 1);
  Wires<width> medians;
  sliding_detail::refine<width>(network, size, {0, windows - 1, {}, size / 2}, 0, 0, medians);
  network.finish(medians);
  return network;
}

/// For the sizes that are compiled to straight code.
template <std::size_t size>
inline constexpr Network<64> tile_median_network = sliding_median_network<64>(size, tile_columns);

}  // namespace sinoflow::inline kernels
