#pragma once

#include <span>
#include <vector>

#include "runtime/core/geometry.hpp"

namespace sinoflow::loaders {

/// An axis, cut into runs of slices that share no encoded chunk with any other run.
struct Layers {
  /// Where each starts, and then where the last ends. Empty where nothing is known.
  std::vector<std::size_t> cuts;

  Range operator[](std::size_t layer) const { return {cuts[layer], cuts[layer + 1]}; }
  std::size_t index_of(std::size_t slice) const;
  /// The slices of the thickest.
  std::size_t thickest() const;
};

/// `chunk_of` numbers the chunks in which each slice lies. Slices of different ones may be interleaved.
Layers layers_of(std::span<const std::size_t> chunk_of);
/// Of the `stored` slices of an axis with even chunks, counted from the first of them.
Layers layers_of(Range stored, std::size_t chunk);

}  // namespace sinoflow::loaders
