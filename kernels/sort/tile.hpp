#pragma once

#include <cstddef>
#include <cstdint>

namespace sinoflow::inline kernels {

/// Threads share a sinogram by tiles of columns, each a cache line wide.
inline constexpr std::size_t tile_columns = 16;

/// Up to `tile_columns` columns of a sinogram, and the same columns sorted.
struct Tile {
  std::size_t angles;
  std::size_t columns;
  /// From one angle of the sinogram to the next, in values.
  std::size_t line_stride;

  /// Column after column: the values in ascending order with NaN last, and the angles that they came from.
  float* sorted;
  std::uint32_t* origins;
  /// From one sorted column to the next: whole cache lines, of which kernels may use all.
  std::size_t column_stride;
};

}  // namespace sinoflow::inline kernels
