#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/job/request.hpp"
#include "formats/arrays/chunks.hpp"

namespace sinoflow::engine::moments {

inline constexpr std::size_t most_arrays = 64;

/// Arrays of one shape, and the axis to reduce, which is not empty.
struct Inputs {
  std::vector<std::unique_ptr<ChunkSource>> arrays;
  /// Their paths, without a leading slash.
  std::vector<std::string> names;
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

/// Reads no values. Refuses an HDF5 dataset with a part that was never written.
Inputs open_inputs(const MomentsOptions& options);

}  // namespace sinoflow::engine::moments
