// Which columns are stripes, after Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018).
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace sinoflow {

/// Both packages take 0/0, as in a constant region, for 1. They differ in other quotients by 0.
enum class ZeroDivisor : std::uint8_t { gives_infinity, gives_one };

template <class T>
T quotient(T dividend, T divisor, ZeroDivisor zero_divisor) {
  if (divisor == 0 && (dividend == 0 || zero_divisor == ZeroDivisor::gives_one)) return 1;
  return dividend / divisor;
}

/// Ascending order with NaN last, which is safe to sort by.
inline bool sorts_before(float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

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
};

/// The marked columns, but for the first two and the last two, each with its nearest good neighbours.
std::vector<Gap> gaps_of(const std::vector<bool>& marked);

}  // namespace sinoflow
