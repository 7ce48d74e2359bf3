// The low-pass filter of Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), as TomoPy samples it.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/fft/axis_filter.hpp"

namespace sinoflow::methods {

/// What is added at both ends of an axis. The angles set it for the columns too.
inline std::size_t window_margin(const Shape& shape) { return std::min<std::size_t>(150, shape.angles / 10); }

/// A response for an `AxisFilter` that alternates. It is half a bin off centre, and so makes a real signal
/// complex.
inline auto gaussian_window(std::size_t length, double sigma) {
  return [=](std::size_t bin) {
    const double distance = (static_cast<double>(bin) - static_cast<double>(length - 1) / 2) / sigma;
    return std::exp(-distance * distance / 2);
  };
}

}  // namespace sinoflow::methods
