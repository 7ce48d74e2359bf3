#pragma once

#include <cmath>
#include <numbers>

namespace sinoflow {

inline double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

}  // namespace sinoflow
