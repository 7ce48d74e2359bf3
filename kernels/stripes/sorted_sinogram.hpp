#pragma once

#include "kernels/sort/tile.hpp"
#include "kernels/stripes/detection.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/block.hpp"

namespace sinoflow::inline kernels {

/// The columns of one sinogram, each sorted stably, with the angle that each value came from.
/// It borrows its memory. Threads may work on different columns at once.
class SortedSinogram {
 public:
  /// Throws Error for more angles than can be sorted.
  static void check(const Shape& shape);
  static Bytes bytes(const Shape& shape);
  /// The length of an array that holds a value for each rank of one tile, laid out as the tile's own.
  static std::size_t tile_values(const Shape& shape);
  /// What a worker needs for `sort`, `divide` and `replace`.
  static Bytes sorting_bytes(const Shape& shape);
  static Bytes unsorting_bytes(const Shape& shape) { return bytes_for<float>(tile_values(shape)); }

  SortedSinogram(const Shape& shape, Arena& memory);

  std::size_t angles() const { return angles_; }
  std::size_t columns() const { return columns_; }
  std::size_t column_stride() const { return column_stride_; }
  std::size_t tiles() const { return divide_up(columns_, tile_columns); }
  Range columns_of(std::size_t tile) const {
    return Range{0, columns_}.piece(tile * tile_columns, tile_columns);
  }
  const float* column(std::size_t x) const { return values_ + x * column_stride_; }

  /// Takes one tile from the slice `row` of a block of uint16 or float32.
  void sort(std::size_t tile, const ConstBlock& block, std::size_t row, Arena scratch);

  /// Puts a value for each rank of a tile at the angle where the tile's own came from.
  void unsort(std::size_t tile, std::span<const float> ranked, const Block& block, std::size_t row,
              NonFinite non_finite, Arena scratch) const;

  // These two leave the column as if it had been unsorted, changed and sorted again, at a small part of the
  // cost.
  void divide(std::size_t x, float divisor, ZeroDivisor zero_divisor, Arena scratch);
  void replace(std::size_t x, const float* ranked, Arena scratch);

 private:
  Tile describe(std::size_t tile) const;
  void restore_order(std::size_t x, Arena scratch);

  std::size_t angles_;
  std::size_t columns_;
  std::size_t column_stride_;
  float* values_;
  std::uint32_t* origins_;
};

}  // namespace sinoflow::inline kernels
