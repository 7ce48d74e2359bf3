#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/angles.hpp"

namespace sinoflow::methods {

/// How a scan's projections lie round the circle, in whatever order they were taken.
struct Turn {
  enum class Kind : std::uint8_t { partial, half, full };
  struct Pair {
    std::size_t first;
    std::size_t opposite;
  };

  static constexpr std::size_t most_pairs = 64;

  explicit Turn(const Angles& angles);

  /// By more than a step and a degree.
  bool goes_past_half() const;

  Kind kind = Kind::partial;
  /// In radians: from the first view to the last, and to the next.
  double span = 0;
  double step = 0;
  /// Those of half a turn, by angle, without the one that repeats the first.
  std::vector<std::size_t> half;
  /// Of half a turn there is one, which may fall short of 180 degrees by `miss` radians.
  std::vector<Pair> pairs;
  double miss = 0;
  /// Where it does: a pair that falls shorter, to tell how the miss moves the axis.
  std::vector<Pair> shorter;
  double shorter_miss = 0;
};

}  // namespace sinoflow::methods
