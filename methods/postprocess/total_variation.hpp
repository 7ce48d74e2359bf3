#pragma once

#include <algorithm>

#include "methods/common/denoise.hpp"

namespace sinoflow::methods {

/// Total variation of a volume, a tile at a time. A tile is a slab of sinograms or of reconstructed slices,
/// cut to some of their columns, and is smoothed together with a halo that is then dropped. The cuts lie at
/// fixed indices, so they are part of the answer.
struct TiledVariation {
  static constexpr std::size_t slab = 32;
  static constexpr std::size_t tile_columns = 256;
  static constexpr std::size_t halo = 16;

  Variation variation;
  Shape shape;

  Bytes scratch_bytes() const {
    const VoxelExtent largest{std::min(shape.rows, slab + 2 * halo), shape.angles,
                              std::min(shape.columns, tile_columns + 2 * halo)};
    return field_bytes(largest) + flux_bytes(largest);
  }

  /// For one slab, with a Context or a DeviceContext.
  template <class AnyContext>
  void run(const ConstBlock& input, const Block& output, AnyContext& context) const {
    const ConstPlanes from = planes_of(input.view<float>());
    const Planes to = planes_of(output.view<float>());
    const Range kept_slices = output.counted_from(input.slices.begin).slices;
    for (std::size_t first = 0; first < shape.columns; first += tile_columns) {
      const Range kept = Range{0, shape.columns}.piece(first, tile_columns);
      const Range columns = kept.widened(halo, shape.columns);
      const VoxelExtent extent{from.slices, from.lines, columns.size()};
      Arena scratch = context.scratch;
      const VariationBox box{from.columns_in(columns), take_field(scratch, extent),
                             take_flux(scratch, extent)};
      denoise_by_variation(variation, box, context);
      const Range inner{kept.begin - columns.begin, kept.end - columns.begin};
      copy_field(box.estimate.slices_in(kept_slices).columns_in(inner), to.columns_in(kept), context);
    }
  }
};

}  // namespace sinoflow::methods
