#pragma once

#include <vector>

#include "runtime/core/angles.hpp"

namespace sinoflow::methods {

/// The views that a survey reads.
struct ViewChoice {
  /// About `count`, spread over the angles so that most have their opposite among them. Of about half a turn,
  /// it adds `depth` neighbours at either end for the seam, and a few runs of twice as many for its controls.
  static ViewChoice spread(const Angles& angles, std::size_t count, std::size_t depth = 0);

  /// Indices into the scan, ascending.
  std::vector<std::size_t> views;
  /// For each, its angle from the first by angle, within one turn.
  std::vector<double> phases;
  /// For each, whether it was taken after a whole turn had been made.
  std::vector<bool> is_repeat;

  /// Places in `views`, by phase.
  std::vector<std::size_t> by_phase() const;
};

/// How far the stage has turned in all, in radians. 0 where the views were taken in large jumps, as by the
/// golden angle.
double rotation_of(const Angles& angles);

}  // namespace sinoflow::methods
