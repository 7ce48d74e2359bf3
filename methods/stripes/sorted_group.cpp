#include "methods/stripes/sorted_group.hpp"

#include <algorithm>

namespace sinoflow {

std::size_t SortedGroup::size_for(const Shape& shape, std::size_t batch) {
  constexpr std::size_t enough_tiles = 512;
  return std::min(batch, divide_up(enough_tiles, divide_up(shape.columns, tile_columns)));
}

SortedGroup::SortedGroup(const Shape& shape, const ConstBlock& block, Range rows, Arena memory,
                         const Context& context)
    : rows_(rows) {
  members_.reserve(rows.size());
  while (members_.size() < rows.size()) members_.emplace_back(shape, memory);
  for_each_tile(context, [&](SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
    sorted.sort(tile, block, row, worker.scratch);
  });
}

void SortedGroup::for_each_tile(const Context& context, TileTask task) {
  const std::size_t tiles = members_.front().tiles();
  context.for_each(members_.size() * tiles, [&](std::size_t index, Worker& worker) {
    task(members_[index / tiles], rows_.begin + index / tiles, index % tiles, worker);
  });
}

}  // namespace sinoflow
