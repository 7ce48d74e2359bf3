#pragma once

#include <algorithm>

#include "kernels/variation/variation.hpp"
#include "runtime/core/block.hpp"

namespace sinoflow {

/// Total variation of a volume, a brick at a time. A brick is a slab of sinograms or of reconstructed slices,
/// cut to some of their columns, and is smoothed together with a halo that is then dropped. The cuts lie at
/// fixed indices, so they are part of the answer.
struct VariationBricks {
  static constexpr std::size_t slab = 32;
  static constexpr std::size_t brick_columns = 256;
  static constexpr std::size_t halo = 16;

  Variation variation;
  Shape shape;

  Bytes scratch_bytes() const {
    const VoxelExtent largest{std::min(shape.rows, slab + 2 * halo), shape.angles,
                              std::min(shape.columns, brick_columns + 2 * halo)};
    return field_bytes(largest) + flux_bytes(largest);
  }

  /// For one slab, with a Context or a DeviceContext.
  template <class AnyContext>
  void run(const ConstBlock& input, const Block& output, AnyContext& context) const {
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    const VoxelField<const float> data{from.data, from.row_stride, from.angle_stride};
    const VoxelField<float> result{to.data, to.row_stride, to.angle_stride};
    for (std::size_t first = 0; first < shape.columns; first += brick_columns) {
      const Range kept = Range{0, shape.columns}.piece(first, brick_columns);
      const Range columns = kept.widened(halo, shape.columns);
      const VoxelExtent extent{from.rows.size(), shape.angles, columns.size()};
      Arena scratch = context.scratch;
      const VariationBox box{extent, data.from(0, columns.begin), take_field(scratch, extent),
                             take_flux(scratch, extent)};
      denoise_by_variation(variation, box, context);
      copy_field(box.estimate.from(to.rows.begin - from.rows.begin, kept.begin - columns.begin).constant(),
                 result.from(0, kept.begin), {to.rows.size(), shape.angles, kept.size()}, context);
    }
  }
};

}  // namespace sinoflow
