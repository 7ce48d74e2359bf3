// The geometry of arrays of any rank, and of their grids of chunks. The last axis varies fastest.
#pragma once

#include <vector>

#include "runtime/core/bytes.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// A length, or an index, for each axis.
using Extent = std::vector<std::size_t>;

/// Of the lengths. It is 1 for a scalar.
std::size_t product(const Extent& extent);

/// Whether an array of items of this `size` takes no more than `limit`. A length or a size of 0 counts as 1,
/// so that no product of some of the axes overflows either.
bool is_within(const Extent& extent, std::size_t size, std::size_t limit);

/// How many boxes of `unit` cover `extent`, along each axis.
Extent grid_of(const Extent& extent, const Extent& unit);

/// A part of an array, or of a grid of chunks.
struct Box {
  Extent corner;
  Extent size;

  static Box whole(const Extent& extent) { return {Extent(extent.size()), extent}; }
  /// The chunk that has this index in a grid of `unit`s.
  static Box of_chunk(const Extent& index, const Extent& unit);

  std::size_t count() const { return product(size); }
  /// The index of its `ordinal`th member, and the reverse.
  Extent index(std::size_t ordinal) const;
  std::size_t ordinal(const Extent& index) const;

  Box overlap(const Box& with) const;
  /// The chunks that it reaches into, as a part of the grid of `unit`s.
  Box chunks(const Extent& unit) const;
  /// Visits the boxes of `piece` that it divides into, in order. Those at the far edges are smaller.
  void for_each_piece(const Extent& piece, FunctionRef<void(const Box&)> visit) const;

  bool operator==(const Box&) const = default;
};

/// Copies `part` from the items of one box to those of another. It lies within both.
void copy_part(const Box& part, Bytes item, const Box& from, const std::byte* source, const Box& to,
               std::byte* target);

}  // namespace sinoflow::inline formats
