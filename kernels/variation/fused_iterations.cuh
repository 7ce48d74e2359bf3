#pragma once

#include "kernels/variation/variation.hpp"
#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline kernels {

/// A few iterations, from one state to another. All fields have the strides of `data`, which has up to 32
/// slices.
struct VariationPass {
  ConstPlanes data;
  /// The fields hold boxes of so many columns side by side: an even number, or all.
  std::size_t width;
  /// A flux without memory is 0.
  VariationState from;
  VariationState to;
  std::size_t iterations;
};

/// That the iterations of `variation` need.
std::size_t least_passes(const Variation& variation);

void iterate_in_one_pass(const Variation& variation, const VariationPass& pass, Stream& stream);

}  // namespace sinoflow::inline kernels
