// The medians of windows of side 3, for vectors of keys on the host and single keys on a device.
#pragma once

#include "kernels/median/network.hpp"
#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

template <class Key>
SINOFLOW_HOST_AND_DEVICE Key median_of_three(Key a, Key b, Key c) {
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

template <class Key>
struct SortedTriple {
  Key low;
  Key middle;
  Key high;
};

template <class Key>
SINOFLOW_HOST_AND_DEVICE SortedTriple<Key> sort_three(Key a, Key b, Key c) {
  return {minimum(minimum(a, b), c), median_of_three(a, b, c), maximum(maximum(a, b), c)};
}

/// Of three sorted triples, only the largest minimum, the middle median and the least maximum can be it.
template <class Key>
SINOFLOW_HOST_AND_DEVICE Key median_of_nine(const SortedTriple<Key>& a, const SortedTriple<Key>& b,
                                            const SortedTriple<Key>& c) {
  return median_of_three(maximum(maximum(a.low, b.low), c.low), median_of_three(a.middle, b.middle, c.middle),
                         minimum(minimum(a.high, b.high), c.high));
}

/// From four sorted groups of nine, the medians of the first three and of the last three. The two share the
/// merge of the inner groups, of which only the middle ten can be a median.
inline constexpr auto two_cube_medians = [] {
  using List = Wires<19>;
  Network<19> network(36);
  const List shared = network.merge(List::inputs(9, 18), List::inputs(18, 27)).part(4, 14);
  List medians;
  medians.push(network.merge(shared, List::inputs(0, 9)).slots[9]);
  medians.push(network.merge(shared, List::inputs(27, 36)).slots[9]);
  network.finish(medians);
  return network;
}();

}  // namespace sinoflow::inline kernels
