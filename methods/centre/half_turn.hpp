// For the methods that take the scan's angles for granted. Each gives a `Needs::objection`.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <optional>

#include "methods/centre/turn.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::methods {

/// Projection `opposite` must be half a turn from the first, give or take a step and a degree.
inline std::optional<Error> expect_opposite(const Volume& volume, std::size_t opposite) {
  if (opposite == 0 || volume.angles.size() != volume.shape.angles) return std::nullopt;
  const double degrees = std::abs(volume.angles[opposite] - volume.angles[0]) * 180 / std::numbers::pi;
  if (std::abs(std::fmod(degrees, 360) - 180) <= degrees / static_cast<double>(opposite) + 1)
    return std::nullopt;
  return std::make_optional<Error>(
      fmt::format("it takes projections 0 and {} to be 180 degrees apart, but their angles differ by {:.1f}",
                  opposite, degrees),
      "Check the loader's 'rotation_angles'. find_center_vo and reconstruct, of sinoflow.methods, take half "
      "a turn or a full one in any order, with no stitching.");
}

/// The angles may not span much more than half a turn.
inline std::optional<Error> expect_half_turn(const Volume& volume) {
  if (volume.angles.size() != volume.shape.angles) return std::nullopt;
  const double degrees = Turn(volume.angles).span * 180 / std::numbers::pi;
  if (degrees < 270) return std::nullopt;
  return std::make_optional<Error>(
      fmt::format("it is made for half a turn, but the angles span {:.0f} degrees", degrees),
      "Give it 'module_path: sinoflow.methods', or take the centre from 'sinoflow centre'.");
}

}  // namespace sinoflow::methods
