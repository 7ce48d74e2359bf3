#pragma once

#include <fmt/format.h>

#include <algorithm>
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

/// A warning where the angles span much more than that.
inline std::vector<std::string> warn_of_full_turn(const Volume& volume) {
  if (volume.angles.size() != volume.shape.angles) return {};
  const auto [low, high] = std::minmax_element(volume.angles.begin(), volume.angles.end());
  const double degrees = (*high - *low) * 180 / std::numbers::pi;
  if (degrees < 270) return {};
  return {
      fmt::format("it is made for half a turn, and is likely wrong for these {:.0f} degrees; give it "
                  "'module_path: sinoflow.methods', or take the centre from 'sinoflow centre'",
                  degrees)};
}

}  // namespace sinoflow
