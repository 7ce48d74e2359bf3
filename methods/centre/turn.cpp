#include "methods/centre/turn.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sinoflow::methods {

Turn::Turn(const Angles& angles) : order(angles.size()) {
  using std::numbers::pi;
  if (order.empty()) return;  // A saved volume has no angles.
  double start = *std::ranges::min_element(angles);
  const auto phase = [&](std::size_t line) { return wrap_angle(angles[line] - start, 2 * pi); };
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, phase);
  // An encoder may wrap round, and count half a turn from 270 degrees through 0 to 90.
  const auto is_wide_gap = [&](std::size_t line, std::size_t next) {
    return phase(next) - phase(line) > std::max(pi / 2, 2 * pi - phase(order.back()));
  };
  if (const auto gap = std::ranges::adjacent_find(order, is_wide_gap); gap != order.end()) {
    start = angles[gap[1]];
    std::ranges::stable_sort(order, {}, phase);
  }
  phases.resize(order.size());
  std::ranges::transform(order, phases.begin(), phase);
  span = phases.back();
  step = span / static_cast<double>(std::max<std::size_t>(order.size() - 1, 1));
  const double leeway = std::clamp(3 * step, pi / 36, pi / 12);
  if (span > 2 * pi - leeway) {
    kind = Kind::full;
  } else if (span > pi - leeway && order.size() > 2) {
    kind = Kind::half;
  }
}

}  // namespace sinoflow::methods
