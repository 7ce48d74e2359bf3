#include "methods/centre/turn.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sinoflow::methods {

bool Turn::goes_past_half() const { return span > 181 * std::numbers::pi / 180 + step; }

Turn::Turn(const Angles& angles) {
  using std::numbers::pi;
  double start = *std::ranges::min_element(angles);
  const auto phase = [&](std::size_t line) {
    const double rest = std::fmod(angles[line] - start, 2 * pi);
    return rest < 0 ? rest + 2 * pi : rest;
  };
  std::vector<std::size_t> order(angles.size());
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
  span = phase(order.back());
  step = span / static_cast<double>(std::max<std::size_t>(order.size() - 1, 1));
  const auto first_from = [&](double least) { return std::ranges::lower_bound(order, least, {}, phase); };
  half.assign(order.begin(), first_from(pi - step / 2));

  const double leeway = std::clamp(3 * step, pi / 36, pi / 12);
  if (span > 2 * pi - leeway) {
    kind = Kind::full;
    // Where no view is just opposite, all miss to the same side, which cancels round the circle.
    const std::size_t count = std::min(most_pairs, order.size());
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t line = order[index * order.size() / count];
      const auto opposite = first_from(std::fmod(phase(line) + pi - step / 4, 2 * pi));
      pairs.push_back({line, opposite == order.end() ? order.front() : *opposite});
    }
  } else if (span > pi - leeway && half.size() > 1) {
    kind = Kind::half;
    const auto nearest_to = [&](double wanted) {
      return std::ranges::min(order, {}, [&](std::size_t line) { return std::abs(phase(line) - wanted); });
    };
    pairs.push_back({order.front(), nearest_to(pi)});
    miss = pi - phase(pairs.front().opposite);
    const std::size_t earlier = nearest_to(pi - miss - std::max(std::abs(miss), step));
    shorter_miss = pi - phase(earlier);
    if (std::abs(miss) > step / 10 && shorter_miss - miss > std::abs(miss) / 2)
      shorter.push_back({order.front(), earlier});
  }
}

}  // namespace sinoflow::methods
