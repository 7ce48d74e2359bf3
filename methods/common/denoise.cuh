// As denoise.hpp, on the device.
#pragma once

#include "methods/common/denoise.hpp"
#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::methods {

Bytes device_denoising_scratch(const VoxelExtent& slab);
void denoise_by_variation(const Variation& variation, const NoisySlab& slab, Arena scratch, Stream& stream);

/// For planes of PlaneShape's layout.
Bytes planar_smoothing_scratch(PlaneShape shape, std::size_t slices);
void smooth_planes(const Variation& variation, const VariationBox& box, Arena scratch, Stream& stream);

}  // namespace sinoflow::methods
