#include "stores/results/pyramid.hpp"

#include <algorithm>

#include "formats/codecs/compression.hpp"
#include "formats/zarr/shards.hpp"
#include "stores/results/folder_exporter.hpp"

namespace sinoflow::stores {
namespace {

/// For a level's metadata and its first folders.
constexpr Bytes level_overhead = 32_KiB;

}  // namespace

Pyramid::Pyramid(const Extent& extent, const Extent& chunk, DType type, std::size_t count, bool has_shards)
    : dtype(type) {
  ArrayLayout layout{extent, chunk, SampleType::of(type)};
  while (levels.size() < count) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      layout.chunk[axis] = std::min(layout.chunk[axis], layout.extent[axis]);
    levels.push_back({layout.extent, has_shards ? zarr::shard_of(layout, 1) : layout.chunk, layout.sample});
    inner.push_back(levels.back().chunk == layout.chunk ? Extent() : layout.chunk);
    for (std::size_t& length : layout.extent) length = divide_up(length, 2);
  }
}

std::size_t Pyramid::held_slices(std::size_t level) const {
  return std::max<std::size_t>(levels[level].chunk[0], level + 1 < levels.size() ? 2 : 1);
}

Bytes Pyramid::slice_bytes(std::size_t level) const {
  return levels[level].extent[1] * levels[level].extent[2] * size_of(dtype);
}

std::size_t Pyramid::chunk_count() const {
  std::size_t count = 0;
  for (const ArrayLayout& level : levels) count += level.grid().count();
  return count;
}

std::size_t Pyramid::granule() const {
  return std::min(levels[0].chunk[0] << (levels.size() - 1), levels[0].extent[0]);
}

Box Pyramid::chunks_of(std::size_t level, Range slices) const {
  const std::size_t layer = levels[level].chunk[0] << level;
  Box chunks = levels[level].grid();
  chunks.corner[0] = slices.begin / layer;
  chunks.size[0] = divide_up(slices.end, layer) - chunks.corner[0];
  return chunks;
}

Bytes Pyramid::disk() const {
  Bytes total = 0;
  for (const ArrayLayout& level : levels) {
    const Bytes file = round_up(compressed_bound(level.chunk_bytes()), io_alignment);
    const Box grid = level.grid();
    const std::size_t folders = grid.size[0] * (1 + grid.size[1]);
    total += level_overhead + grid.count() * (file + file_overhead) + folders * io_alignment;
  }
  return total;
}

}  // namespace sinoflow::stores
