#include "formats/arrays/box.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace sinoflow::inline formats {

std::size_t product(const Extent& extent) {
  return std::accumulate(extent.begin(), extent.end(), std::size_t{1}, std::multiplies<>());
}

bool is_within(const Extent& extent, std::size_t size, std::size_t limit) {
  size = std::max<std::size_t>(size, 1);
  for (const std::size_t length : extent) {
    if (__builtin_mul_overflow(size, std::max<std::size_t>(length, 1), &size)) return false;
  }
  return size <= limit;
}

Extent grid_of(const Extent& extent, const Extent& unit) {
  Extent grid(extent.size());
  std::ranges::transform(extent, unit, grid.begin(), divide_up);
  return grid;
}

Box Box::of_chunk(const Extent& index, const Extent& unit) {
  Box box{index, unit};
  std::ranges::transform(index, unit, box.corner.begin(), std::multiplies<>());
  return box;
}

Extent Box::index(std::size_t ordinal) const {
  Extent index = corner;
  for (std::size_t axis = size.size(); axis-- > 0; ordinal /= size[axis]) index[axis] += ordinal % size[axis];
  return index;
}

std::size_t Box::ordinal(const Extent& index) const {
  std::size_t ordinal = 0;
  for (std::size_t axis = 0; axis < size.size(); ++axis)
    ordinal = ordinal * size[axis] + index[axis] - corner[axis];
  return ordinal;
}

Box Box::overlap(const Box& with) const {
  Box common = *this;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const std::size_t end = std::min(corner[axis] + size[axis], with.corner[axis] + with.size[axis]);
    common.corner[axis] = std::max(corner[axis], with.corner[axis]);
    common.size[axis] = end - std::min(end, common.corner[axis]);
  }
  return common;
}

Box Box::chunks(const Extent& unit) const {
  Box grid = *this;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    grid.corner[axis] = corner[axis] / unit[axis];
    if (size[axis] > 0)
      grid.size[axis] = divide_up(corner[axis] + size[axis], unit[axis]) - grid.corner[axis];
  }
  return grid;
}

void Box::for_each_piece(const Extent& piece, FunctionRef<void(const Box&)> visit) const {
  const Box grid = whole(grid_of(size, piece));
  for (std::size_t number = 0; number < grid.count(); ++number) {
    Box part = of_chunk(grid.index(number), piece);
    std::ranges::transform(part.corner, corner, part.corner.begin(), std::plus<>());
    visit(overlap(part));
  }
}

void copy_part(const Box& part, Bytes item, const Box& from, const std::byte* source, const Box& to,
               std::byte* target) {
  if (part.count() == 0) return;
  Extent lines = part.size;
  const Bytes line = (lines.empty() ? 1 : std::exchange(lines.back(), 1)) * item;
  Extent at = part.corner;
  for (std::size_t left = product(lines); left > 0; --left) {
    std::memcpy(target + to.ordinal(at) * item, source + from.ordinal(at) * item, line);
    for (std::size_t axis = at.size(); axis-- > 0 && ++at[axis] == part.corner[axis] + lines[axis];)
      at[axis] = part.corner[axis];
  }
}

}  // namespace sinoflow::inline formats
