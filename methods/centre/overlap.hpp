// HTTomo gives the axis of a full turn as the edge of the detector that it is near, and the columns that both
// half turns see.
#pragma once

#include <cstddef>

namespace sinoflow::methods {

struct Overlap {
  /// With a fraction. It is negative for an axis beside the detector.
  double columns = 0;
  bool is_right = false;

  /// As the parameter `side` has it.
  const char* side() const { return is_right ? "right" : "left"; }
};

/// Of an axis at column `axis` of `width`.
inline Overlap overlap_of(double axis, std::size_t width) {
  const double from_left = 2 * axis + 1;
  const bool is_right = from_left > static_cast<double>(width);
  return {is_right ? 2 * static_cast<double>(width) - from_left : from_left, is_right};
}

inline double axis_of(const Overlap& overlap, std::size_t width) {
  const double from_edge = (overlap.columns - 1) / 2;
  return overlap.is_right ? static_cast<double>(width) - 1 - from_edge : from_edge;
}

}  // namespace sinoflow::methods
