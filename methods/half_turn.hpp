#pragma once

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "runtime/core/volume.hpp"

namespace sinoflow {

/// A warning, unless projection `opposite` is half a turn from the first, give or take a step and a degree.
inline std::vector<std::string> warn_unless_opposite(const Volume& volume, std::size_t opposite) {
  if (opposite == 0 || volume.angles.size() != volume.shape.angles) return {};
  const double degrees = std::abs(volume.angles[opposite] - volume.angles[0]) * 180 / std::numbers::pi;
  if (std::abs(std::fmod(degrees, 360) - 180) <= degrees / static_cast<double>(opposite) + 1) return {};
  return {
      fmt::format("it takes projections 0 and {} to be 180 degrees apart, but their angles differ by {:.1f}",
                  opposite, degrees)};
}

}  // namespace sinoflow
