#pragma once

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {

/// Whether the card's direct projectors work in half precision, which shows in their wide batches.
inline bool has_half_projectors() {
  const std::unique_ptr<Method> method = make_method({"httomolibgpu.recon.algorithm", "FBP3d_tomobar"}, {});
  method->plan(Array::random({4, 1, 8}, DType::f32, 0, 1, 1).volume);
  return method->on_device()->lanes() == 64;
}

/// A reconstruction's distance from the host's, where it is `in_floats` on other cards.
inline double reconstruction_tolerance(double in_floats) { return has_half_projectors() ? 2e-3 : in_floats; }

}  // namespace sinoflow::testing
