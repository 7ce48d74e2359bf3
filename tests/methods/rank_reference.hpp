// What the plain reference loops of the median and stripe tests share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace sinoflow::testing {

/// b a | a b c d | d c
inline std::size_t reflected(long index, std::size_t length) {
  const auto end = static_cast<long>(length);
  while (index < 0 || index >= end) index = index < 0 ? -1 - index : 2 * end - 1 - index;
  return index;
}

template <class T>
T upper_median(std::vector<T>& values) {
  T* const first = values.data();
  std::nth_element(first, first + values.size() / 2, first + values.size());
  return values[values.size() / 2];
}

}  // namespace sinoflow::testing
