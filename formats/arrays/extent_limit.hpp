#pragma once

#include <algorithm>

#include "formats/arrays/box.hpp"

namespace sinoflow {

/// Whether an array of items of this `size` takes no more than `limit`. A length or a size of 0 counts as 1,
/// so that no product of some of the axes overflows either.
inline bool is_within(const Extent& extent, std::size_t size, std::size_t limit) {
  size = std::max<std::size_t>(size, 1);
  for (const std::size_t length : extent) {
    if (__builtin_mul_overflow(size, std::max<std::size_t>(length, 1), &size)) return false;
  }
  return size <= limit;
}

}  // namespace sinoflow
