#pragma once

#include "kernels/variation/bricks.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// To be smoothed in three dimensions, a brick at a time. NaN and infinity count as 0.
struct NoisySlab {
  /// The card's kernel takes all slices in one block.
  static constexpr std::size_t most_slices = 32;

  Bricks bricks() const { return {{data.slices, data.lines, data.columns}}; }

  ConstPlanes data;
  /// It gets the slices from `first_kept` on, and may be those of `data`.
  Planes result;
  std::size_t first_kept = 0;
};

Bytes denoising_scratch(const VoxelExtent& slab);
void denoise_by_variation(const Variation& variation, const NoisySlab& slab, Arena scratch,
                          const Context& context);

/// Goes on with the planar scheme from the state that `box` holds.
void smooth_planes(const Variation& variation, const VariationBox& box, const Context& context);

}  // namespace sinoflow::methods
