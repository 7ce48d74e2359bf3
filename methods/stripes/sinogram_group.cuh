#pragma once

#include "kernels/sort/column_sort.cuh"
#include "methods/stripes/stripe_specs.hpp"
#include "runtime/core/block.hpp"

namespace sinoflow::methods {

/// A few sinograms on the device, column after column. It borrows its memory.
struct SinogramGroup {
  /// A power of two: as many as fill a card, so that the short kernels between the long ones count for
  /// little.
  static std::size_t best_size(const Shape& shape);
  /// `shape.rows` is the number of sinograms.
  static Bytes bytes(const Shape& shape);

  SinogramGroup(const Shape& sinograms, Arena& memory);

  /// From a block of as many sinograms, of uint16 or float32.
  void load(const ConstBlock& block, Stream& stream) const;

  /// Fills `medians` from the sorted columns, with symmetric extension.
  void smooth(RankWindow window, Stream& stream) const;

  /// Replaces the sorted values by the medians, each at the angle where its rank came from.
  void unsort(Stream& stream) const;

  /// The way back from `load`.
  void store(const Block& block, NonFinite non_finite, Stream& stream) const;

  Shape shape;
  Columns columns;
  /// Laid out as the columns' values are.
  float* medians;
};

}  // namespace sinoflow::methods
