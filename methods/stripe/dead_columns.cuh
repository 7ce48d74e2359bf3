#pragma once

#include "methods/stripe/detection.cuh"
#include "methods/stripe/sinogram_group.cuh"

namespace sinoflow::cuda {

/// Loads a block of float32 into `group`, with its dead and flickering columns interpolated over. `scratch`
/// is for the detector.
void load_without_dead_columns(const ConstBlock& block, const SinogramGroup& group,
                               const AllStripeRecipe& recipe, const StripeDetector& detector, Arena scratch,
                               Stream& stream);

}  // namespace sinoflow::cuda
