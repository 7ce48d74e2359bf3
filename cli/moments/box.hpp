#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "runtime/arrays/chunks.hpp"

namespace sinoflow::moments {

inline std::size_t count_of(const Extent& size) {
  return std::accumulate(size.begin(), size.end(), std::size_t{1}, std::multiplies());
}

/// A part of an array, or of a grid of chunks.
struct Box {
  Extent corner;
  Extent size;

  std::size_t count() const { return count_of(size); }

  /// The index of its `ordinal`th member, the last axis fastest. `index` has the rank already.
  void locate(std::size_t ordinal, Extent& index) const {
    for (std::size_t axis = size.size(); axis-- > 0;) {
      index[axis] = corner[axis] + ordinal % size[axis];
      ordinal /= size[axis];
    }
  }

  /// Visits the boxes of `piece` that it divides into. Those at the far edges are smaller.
  template <class Visit>
  void for_each_piece(const Extent& piece, const Visit& visit) const {
    Box grid{Extent(size.size()), size};
    for (std::size_t axis = 0; axis < size.size(); ++axis)
      grid.size[axis] = divide_up(size[axis], piece[axis]);
    Box part = grid;
    for (std::size_t ordinal = 0; ordinal < grid.count(); ++ordinal) {
      grid.locate(ordinal, part.corner);
      for (std::size_t axis = 0; axis < size.size(); ++axis) {
        const std::size_t offset = part.corner[axis] * piece[axis];
        part.corner[axis] = corner[axis] + offset;
        part.size[axis] = std::min(piece[axis], size[axis] - offset);
      }
      visit(part);
    }
  }
};

}  // namespace sinoflow::moments
