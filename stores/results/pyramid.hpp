// A volume at several resolutions, each half the one before along all three axes.
#pragma once

#include <vector>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::stores {

/// What follows from the shape alone. The axes are slices, lines and columns.
struct Pyramid {
  /// Chunks are cut down to each level's extent. Shards lie within one layer of chunks.
  Pyramid(const Extent& extent, const Extent& chunk, DType type, std::size_t count, bool has_shards = false);

  DType dtype;
  /// The full resolution comes first.
  std::vector<ArrayLayout> levels;
  /// For each level whose chunks are shards, the chunk within them. Otherwise it is empty.
  std::vector<Extent> inner;

  /// The slices of a level that are held at once: a layer of chunks, and a pair to take means of.
  std::size_t held_slices(std::size_t level) const;
  Bytes slice_bytes(std::size_t level) const;
  std::size_t chunk_count() const;
  /// The slices of the full resolution that make whole layers of chunks at every level.
  std::size_t granule() const;
  /// The part of a level's grid that such slices make.
  Box chunks_of(std::size_t level, Range slices) const;
  /// An upper bound.
  Bytes disk() const;
};

}  // namespace sinoflow::stores
