// Angles 2n and 2n + 1 are the real and the imaginary part of one line. That can be transformed in place, and
// as fast at any length as two real ones.
#pragma once

#include "kernels/projectors/slice_geometry.hpp"
#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline kernels {

/// Some padded pairs of each slice of a group.
struct LinePairs {
  float2* data;
  std::size_t first_pair;
  std::size_t pairs;
  std::size_t length;
  std::size_t slice_stride;

  /// `pair` counts from `first_pair`.
  constexpr float2* line(std::size_t pair, std::size_t slice) const {
    return data + slice * slice_stride + pair * length;
  }
};

/// `weights` has a factor for each angle, on the device. Past the last angle it gives zeros.
void load_line_pairs(const View<const float>& sinograms, const LinePadding& padding, const float* weights,
                     const LinePairs& lines, Stream& stream);

/// The start of each line. No pair lies past the last angle.
void store_line_pairs(const LinePairs& lines, const Planes& sinograms, Stream& stream);

}  // namespace sinoflow::inline kernels
