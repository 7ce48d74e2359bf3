#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/angles.hpp"

namespace sinoflow::methods {

/// How a scan's projections lie round the circle, in whatever order they were taken.
struct Turn {
  enum class Kind : std::uint8_t { partial, half, full };

  /// There is at least one angle.
  explicit Turn(const Angles& angles);

  Kind kind = Kind::partial;
  /// In radians: from the first view to the last, and to the next.
  double span = 0;
  double step = 0;
  /// The views by angle, and how far each is from the first of them.
  std::vector<std::size_t> order;
  std::vector<double> phases;
};

}  // namespace sinoflow::methods
