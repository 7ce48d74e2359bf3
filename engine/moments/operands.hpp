#pragma once

#include <memory>
#include <vector>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::moments {

inline constexpr std::size_t most_arrays = 64;

/// Arrays of one shape, and the axis to reduce, which is not empty.
struct Operands {
  std::vector<std::unique_ptr<ChunkSource>> arrays;
  std::size_t axis = 0;

  const Extent& extent() const { return arrays.front()->layout().extent; }
  std::size_t length() const { return extent()[axis]; }
  /// The positions: the extent, with 1 for the axis.
  Extent face() const {
    Extent positions = extent();
    positions[axis] = 1;
    return positions;
  }
};

}  // namespace sinoflow::moments
