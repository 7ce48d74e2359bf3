#pragma once

#include <vector>

#include "kernels/stripes/sorted_sinogram.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Some neighbouring sinograms of a block, sorted. They go through each parallel loop together, since one
/// alone has too few tiles for a large machine.
class SortedGroup {
 public:
  /// How many to take at once from a batch. Batches grow with the threads, so a few threads get one, which
  /// stays in their cache.
  static std::size_t size_for(const Shape& shape, std::size_t batch);

  /// Sorts the slices `rows` of a block of uint16 or float32, each in `SortedSinogram::bytes` of `memory`.
  SortedGroup(const Shape& shape, const ConstBlock& block, Range rows, Arena memory, const Context& context);

  Range rows() const { return rows_; }

  using TileTask =
      FunctionRef<void(SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker)>;
  /// One parallel loop over the tiles of all.
  void for_each_tile(const Context& context, TileTask task);

 private:
  Range rows_;
  std::vector<SortedSinogram> members_;
};

}  // namespace sinoflow
