#pragma once

#include <algorithm>

#include "methods/common/denoise.hpp"

namespace sinoflow::methods {

/// Total variation of a volume, a slab of sinograms or of reconstructed slices at a time. A slab is smoothed
/// together with a halo that is then dropped. The cuts lie at fixed indices, so they are part of the answer.
struct SlabVariation {
  static constexpr std::size_t slab = 16;
  static constexpr std::size_t halo = Bricks::least_halo;
  static_assert(slab + 2 * halo <= NoisySlab::most_slices);

  static NoisySlab slab_of(const ConstBlock& input, const Block& output) {
    return {planes_of(input.view<float>()), planes_of(output.view<float>()),
            output.slices.begin - input.slices.begin};
  }

  VoxelExtent largest() const { return {std::min(shape.rows, slab + 2 * halo), shape.angles, shape.columns}; }

  Variation variation;
  Shape shape;
};

}  // namespace sinoflow::methods
