#pragma once

#include <vector>

#include "kernels/interpolate/geometry_kernels.hpp"

namespace sinoflow::methods {

/// The coefficients that a spline needs beyond each side of its image.
constexpr std::size_t spline_margin(std::size_t order) { return order / 2 + 1; }

/// For a device. It borrows the factors of the shift.
struct DistortionSpec {
  std::size_t rows;
  std::size_t columns;
  std::size_t order;
  Extension extension;
  RadialShift shift;
};

}  // namespace sinoflow::methods
