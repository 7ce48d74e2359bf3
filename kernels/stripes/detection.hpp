// Which columns are stripes, after Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018).
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// Both packages take 0/0, as in a constant region, for 1. They differ in other quotients by 0.
enum class ZeroDivisor : std::uint8_t { gives_infinity, gives_one };

template <class T>
SINOFLOW_HOST_AND_DEVICE T quotient(T dividend, T divisor, ZeroDivisor zero_divisor) {
  if (divisor == 0 && (dividend == 0 || zero_divisor == ZeroDivisor::gives_one)) return 1;
  return dividend / divisor;
}

/// To replace them is to make NaN 0, and infinity the largest number.
enum class NonFinite : bool { keep, replace };

/// Ascending order with NaN last, which is safe to sort by.
inline bool sorts_before(float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// The places, among `count` descending scores, that a line is fitted through.
constexpr Range middle_half(std::size_t count) { return {count / 4, count - count / 4 - 1}; }

struct Trend {
  double intercept;
  double slope;
};

/// Tells the scores that lie far from the ends of that line.
class StripeTest {
 public:
  SINOFLOW_HOST_AND_DEVICE StripeTest(Trend trend, float largest, float least, std::size_t count,
                                      double snr) {
    const double top = trend.intercept;
    const double bottom = top + trend.slope * static_cast<double>(count - 1);
    const double fall = fabs(bottom - top);
    const double noise = fall < 1e-6 ? 1e-6 : fall;
    const double margin = noise * snr / 2;
    any_high_ = fabs(largest - top) / noise >= snr;
    any_low_ = fabs(least - bottom) / noise >= snr;
    high_ = top + margin;
    low_ = bottom - margin;
  }

  SINOFLOW_HOST_AND_DEVICE bool stands_out(float score) const {
    return (any_high_ && score > high_) || (any_low_ && score <= low_);
  }

 private:
  bool any_high_;
  bool any_low_;
  double high_;
  double low_;
};

/// Marks the columns whose score stands out from a line through the middle half of the sorted scores, and
/// their neighbours. Fewer than two points in that half mark nothing.
std::vector<bool> detect_stripes(std::span<const float> scores, double snr);

/// A column to be replaced by linear interpolation.
struct Gap {
  std::size_t column;
  std::size_t left;
  std::size_t right;
  /// Of the right column.
  float weight;

  static constexpr Gap between(std::size_t left, std::size_t column, std::size_t right) {
    return {column, left, right, static_cast<float>(column - left) / static_cast<float>(right - left)};
  }
  constexpr float fill(float at_left, float at_right) const {
    return at_left + weight * (at_right - at_left);
  }
};

/// The first two and the last two columns are never replaced.
constexpr bool may_be_gap(std::size_t x, std::size_t columns) { return x >= 2 && x + 2 < columns; }

/// The marked columns that may be gaps, each with its nearest good neighbours.
std::vector<Gap> gaps_of(const std::vector<bool>& marked);

}  // namespace sinoflow::inline kernels
