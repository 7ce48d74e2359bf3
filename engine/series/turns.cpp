#include "engine/series/turns.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sinoflow::engine {

std::vector<Range> cut_into_turns(const Angles& angles, double period) {
  using std::numbers::pi;
  // From each view to the next. Where an encoder wraps round, the stage has not jumped.
  std::vector<double> steps;
  for (std::size_t view = 1; view < angles.size(); ++view)
    steps.push_back(std::remainder(angles[view] - angles[view - 1], 2 * pi));
  std::vector<double> sizes;
  for (const double step : steps) {
    if (step != 0) sizes.push_back(std::abs(step));
  }
  if (sizes.empty()) return {};
  std::ranges::nth_element(sizes, sizes.begin() + std::ssize(sizes) / 2);
  const double usual = sizes[sizes.size() / 2];
  // Golden angles and the like go round in a few views.
  if (usual > pi / 6) return {};
  const double jump = std::max(10 * usual, pi / 18);
  std::vector<Range> turns;
  for (std::size_t first = 0; first < angles.size();) {
    double turned = 0;
    std::size_t end = first + 1;
    for (; end < angles.size(); ++end) {
      const double next = turned + steps[end - 1];
      const bool turns_back = std::abs(next) < std::abs(turned) - usual / 2;
      if (std::abs(next) > period - usual / 2 || std::abs(steps[end - 1]) > std::min(jump, pi / 2) ||
          turns_back)
        break;
      turned = next;
    }
    if (std::abs(turned) >= period - std::max(3 * usual, pi / 18)) turns.push_back({first, end});
    first = end;
  }
  return turns;
}

}  // namespace sinoflow::engine
