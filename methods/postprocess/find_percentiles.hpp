// What the two versions of find_percentiles have in common: all but the counting.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "runtime/core/function_ref.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::methods {

struct Extremes {
  float minimum = std::numeric_limits<float>::infinity();
  float maximum = -std::numeric_limits<float>::infinity();

  void cover(float low, float high) {
    minimum = std::min(minimum, low);
    maximum = std::max(maximum, high);
  }
  void merge(const Extremes& other) { cover(other.minimum, other.maximum); }
  /// The float bins from the one to the other.
  Range bins() const;
};

struct PercentileSpec {
  /// In percent.
  double low;
  double high;
  bool counts_zeros;

  /// The side output. `counts_in` gives the whole volume's counts, a few thousand float bins at a time.
  Value limits(const Extremes& all, FunctionRef<std::span<const std::uint64_t>(Range)> counts_in) const;
};

}  // namespace sinoflow::methods
