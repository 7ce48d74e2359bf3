#pragma once

#include <limits>

#include "kernels/lines/exact_sum.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::methods {

/// The statistics of some lines. They do not depend on the order in which lines are added or totals merged.
struct VolumeStats {
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();
  ExactSum sum;

  SINOFLOW_HOST_AND_DEVICE void add_line(double low, double high, double total) {
    cover(low, high);
    sum.add(total);
  }

  SINOFLOW_HOST_AND_DEVICE void merge(const VolumeStats& other) {
    cover(other.minimum, other.maximum);
    sum.merge(other.sum);
  }

  /// The side output, for `count` values in all.
  Value glob_stats(std::size_t count) const {
    // Adding zero makes +0 of -0, since which of the two is met first depends on the threads.
    return Value::List{minimum + 0.0, maximum + 0.0, sum.value() / static_cast<double>(count), count};
  }

 private:
  SINOFLOW_HOST_AND_DEVICE void cover(double low, double high) {
    minimum = low < minimum ? low : minimum;
    maximum = high > maximum ? high : maximum;
  }
};

struct StatisticsSpec {
  Shape shape;
};

}  // namespace sinoflow::methods
