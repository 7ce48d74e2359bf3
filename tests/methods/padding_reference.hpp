// numpy.pad, for plain reference loops.
#pragma once

#include <algorithm>
#include <string_view>

#include "tests/methods/rank_reference.hpp"

namespace sinoflow::testing {

inline constexpr const char* pad_methods[] = {"edge", "symmetric", "reflect", "wrap", "constant"};

/// The sample that stands at `index`, or -1 for a zero.
inline long padded_from(long index, std::size_t length, std::string_view pad_method) {
  const long last = static_cast<long>(length) - 1;
  if (pad_method == "constant") return index < 0 || index > last ? -1 : index;
  if (pad_method == "edge" || last == 0) return std::clamp(index, 0L, last);
  if (pad_method == "symmetric") return static_cast<long>(reflected(index, length));
  while (index < 0 || index > last) {
    if (pad_method == "wrap") index += index < 0 ? last + 1 : -last - 1;
    if (pad_method == "reflect") index = index < 0 ? -index : 2 * last - index;
  }
  return index;
}

}  // namespace sinoflow::testing
