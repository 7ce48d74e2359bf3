#pragma once

#include <algorithm>
#include <vector>

#include "kernels/stripes/sorted_sinogram.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// Some neighbouring sinograms of a block, sorted. They go through each parallel loop together, since one
/// alone has too few tiles for a large machine.
class SortedGroup {
 public:
  /// How many to take at once from a batch. Batches grow with the threads, so a few threads get one, which
  /// stays in their cache.
  static std::size_t size_for(const Shape& shape, std::size_t batch) {
    constexpr std::size_t enough_tiles = 512;
    return std::min(batch, divide_up(enough_tiles, divide_up(shape.columns, tile_columns)));
  }

  /// Sorts the slices `rows` of a block of uint16 or float32, each in `SortedSinogram::bytes` of `memory`.
  SortedGroup(const Shape& shape, const ConstBlock& block, Range rows, Arena memory, const Context& context)
      : rows_(rows) {
    members_.reserve(rows.size());
    while (members_.size() < rows.size()) members_.emplace_back(shape, memory);
    for_each_tile(context, [&](SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
      sorted.sort(tile, block, row, worker.scratch);
    });
  }

  Range rows() const { return rows_; }

  using TileTask =
      FunctionRef<void(SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker)>;
  /// One parallel loop over the tiles of all.
  void for_each_tile(const Context& context, TileTask task) {
    const std::size_t tiles = members_.front().tiles();
    context.for_each(members_.size() * tiles, [&](std::size_t index, Worker& worker) {
      task(members_[index / tiles], rows_.begin + index / tiles, index % tiles, worker);
    });
  }

 private:
  Range rows_;
  std::vector<SortedSinogram> members_;
};

}  // namespace sinoflow::methods
