#pragma once

#include "kernels/variation/variation.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

/// Fills `box.estimate` with the smoothed data, in which NaN and infinity count as 0. It takes no scratch.
void denoise_by_variation(const Variation& variation, const VariationBox& box, Context& context);
void denoise_by_variation(const Variation& variation, const VariationBox& box, DeviceContext& context);

void copy_field(const ConstPlanes& from, const Planes& to, Context& context);
void copy_field(const ConstPlanes& from, const Planes& to, DeviceContext& context);

}  // namespace sinoflow::methods
