#pragma once

#include "kernels/sort/tile.hpp"

namespace sinoflow::inline kernels {

/// Between a sinogram and its sorted columns. `lines` points at the tile's first column in the first line.
struct SortKernels {
  /// The angle shares 64 bits with the value.
  static constexpr std::size_t most_angles = std::size_t{1} << 28U;

  template <class T>
  struct For {
    /// Stable, with -0 taken as 0.
    void (*sort)(const T* lines, const Tile& tile, void* scratch);
    /// Puts `ranked`, which is laid out as `tile.sorted`, where the tile's values came from. `scratch` has
    /// the size of a whole tile of those. With `finite`, NaN becomes 0 and infinity the largest number.
    void (*unsort)(const float* ranked, const Tile& tile, T* lines, bool finite, float* scratch);
  };

  For<std::uint16_t> u16;
  For<float> f32;
  std::size_t (*sort_scratch_bytes)(std::size_t angles);
};

}  // namespace sinoflow::inline kernels
