#pragma once

#include "kernels/stitch/stitch_specs.hpp"

namespace sinoflow {

/// For uint16 and for float.
template <class T>
struct StitchKernels {
  /// `left` and `right` are the input lines that hold the two sides.
  void (*join)(const JoinSpec& spec, const T* left, const T* right, T* output);
  /// The mean of `count` lines that follow each other without a gap.
  void (*average)(const T* lines, std::size_t count, std::size_t columns, T* output);
};

}  // namespace sinoflow
