// What the host's and the device's versions have in common. In double precision the sums are exact for
// integers, so that cutting off the fraction never loses a count, and they cannot overflow for floats.
#pragma once

#include <cstddef>

#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// The part of the input that makes one side of an output line.
struct JoinedSide {
  /// Added to the output's angle.
  std::size_t later_by = 0;
  std::size_t first_column = 0;
  std::size_t width = 0;
  bool is_mirrored = false;

  SINOFLOW_HOST_AND_DEVICE std::size_t column(std::size_t x) const {
    return first_column + (is_mirrored ? width - 1 - x : x);
  }
};

/// An output line is a margin, the left side, a cross-fade or a gap, the right side, and another margin.
/// Margins and gaps repeat the value at the end of a side.
struct JoinSpec {
  JoinedSide left;
  JoinedSide right;
  /// One of the two is 0.
  std::size_t overlap = 0;
  std::size_t gap = 0;
  std::size_t margin = 0;

  /// The output column that the right side starts at.
  SINOFLOW_HOST_AND_DEVICE std::size_t right_start() const { return margin + left.width + gap - overlap; }
  SINOFLOW_HOST_AND_DEVICE std::size_t columns() const { return right_start() + right.width + margin; }
};

/// Column `step` of a cross-fade over `overlap` columns.
template <class T>
SINOFLOW_HOST_AND_DEVICE T cross_faded(T left, T right, int step, int overlap) {
  const int steps = overlap > 1 ? overlap - 1 : 1;
  return static_cast<T>((static_cast<double>(left) * (steps - step) + static_cast<double>(right) * step) /
                        steps);
}

struct FrameAveragingSpec {
  std::size_t factor = 1;
};

/// For uint16 and for float.
template <class T>
struct StitchKernels {
  /// `left` and `right` are the input lines that hold the two sides.
  void (*join)(const JoinSpec& spec, const T* left, const T* right, T* output);
  /// The mean of `count` lines that follow each other without a gap.
  void (*average)(const T* lines, std::size_t count, std::size_t columns, T* output);
};

}  // namespace sinoflow::inline kernels
