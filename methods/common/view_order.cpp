#include "methods/common/view_order.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sinoflow::methods {

double turn_between(const Volume& volume, std::size_t from, std::size_t to) {
  if (volume.angles.size() != volume.shape.angles) return 0;
  return std::remainder(volume.angles[to] - volume.angles[from], 2 * std::numbers::pi);
}

std::vector<int> order_of_views(const Volume& volume) {
  const std::size_t count = volume.shape.angles;
  std::vector<int> in_file(count);
  std::iota(in_file.begin(), in_file.end(), 0);
  if (count < 3) return in_file;

  std::vector<double> directions(count);
  for (std::size_t view = 0; view < count; ++view) directions[view] = turn_between(volume, 0, view);
  std::vector<int> by_angle = in_file;
  std::ranges::stable_sort(by_angle, {}, [&](int view) { return directions[view]; });

  // The scan starts after its widest gap.
  std::size_t start = 0;
  double widest_gap = directions[by_angle.front()] - directions[by_angle.back()] + 2 * std::numbers::pi;
  for (std::size_t place = 1; place < count; ++place) {
    const double gap = directions[by_angle[place]] - directions[by_angle[place - 1]];
    if (gap > widest_gap) start = place;
    widest_gap = std::max(widest_gap, gap);
  }
  std::ranges::rotate(by_angle, by_angle.begin() + static_cast<std::ptrdiff_t>(start));

  const double least_step = (2 * std::numbers::pi - widest_gap) / static_cast<double>(count - 1);
  std::size_t long_steps = 0;
  for (std::size_t view = 1; view < count; ++view) {
    long_steps += std::abs(turn_between(volume, view - 1, view)) > 2.5 * least_step ? 1 : 0;
  }
  // Several frames at each angle make a few long steps too, but leave each view a close neighbour.
  return 3 * long_steps > count ? by_angle : in_file;
}

}  // namespace sinoflow::methods
