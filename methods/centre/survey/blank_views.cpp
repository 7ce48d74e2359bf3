#include "methods/centre/survey/blank_views.hpp"

#include <algorithm>

#include "methods/centre/survey/statistics.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {
namespace {

// As attenuations: a tenth of the beam, three quarters of it, and 3%.
constexpr double beam_lost = 2.3;
constexpr double beam_dimmed = 0.29;
constexpr double opaque = 3.5;

/// A sample's shadow comes and goes gradually, but a shutter or a dip of the beam does not.
void mark_dim_views(std::span<const ViewLevels> levels, std::vector<bool>& is_blank) {
  const std::size_t count = levels.size();
  std::vector<double> brightest(count);
  std::ranges::transform(levels, brightest.begin(), &ViewLevels::brightest);
  const double usual = quantile_of(brightest, 0.25);
  const double jump = std::max(beam_dimmed, 8 * noise_of(brightest));
  for (std::size_t view = 0; view < count; ++view) is_blank[view] = brightest[view] > usual + beam_lost;

  const auto is_dimmer = [&](std::size_t view, std::size_t other) {
    return brightest[view] > brightest[other] + jump && levels[view].mean > levels[other].mean + beam_dimmed;
  };
  const std::size_t longest = std::max<std::size_t>(1, count / 8);
  for (std::size_t first = 0; first < count; ++first) {
    if (first > 0 && !is_dimmer(first, first - 1)) continue;
    for (std::size_t end = first + 1; end <= std::min(count, first + longest); ++end) {
      if (first > 0 && !is_dimmer(end - 1, first - 1)) break;
      if (end < count ? !is_dimmer(end - 1, end) || !is_dimmer(first, end) : first == 0) continue;
      std::fill(is_blank.begin() + static_cast<std::ptrdiff_t>(first),
                is_blank.begin() + static_cast<std::ptrdiff_t>(end), true);
      break;
    }
  }
}

/// A post that covers part of the view adds to its sum, which a dense sample that turns does not.
void mark_partly_blocked_views(std::span<const ViewLevels> levels, std::vector<bool>& is_blank) {
  std::vector<std::size_t> views;
  std::vector<double> means;
  std::vector<double> darkest;
  for (std::size_t view = 0; view < levels.size(); ++view) {
    if (is_blank[view]) continue;
    views.push_back(view);
    means.push_back(levels[view].mean);
    darkest.push_back(levels[view].darkest);
  }
  const std::size_t reach = std::max<std::size_t>(2, views.size() / 8);
  for (std::size_t index = 0; index < views.size(); ++index) {
    if (darkest[index] < levels[views[index]].brightest + opaque) continue;
    is_blank[views[index]] = means[index] > 1.1 * median_around(means, index, reach) + 0.05 &&
                             darkest[index] > median_around(darkest, index, reach) + beam_lost;
  }
}

}  // namespace

ViewLevels ViewLevels::of(std::span<float> line) {
  const auto at = [&](std::size_t place) {
    std::ranges::nth_element(line, line.begin() + static_cast<std::ptrdiff_t>(place));
    return line[place];
  };
  const auto mean = static_cast<float>(mean_of<float>(line));
  return {at(line.size() / 10), mean, at(line.size() - 1 - line.size() / 50)};
}

std::vector<std::size_t> find_blank_views(std::span<const ViewLevels> levels) {
  std::vector<bool> is_blank(levels.size());
  mark_dim_views(levels, is_blank);
  mark_partly_blocked_views(levels, is_blank);
  std::vector<std::size_t> places;
  for (std::size_t view = 0; view < levels.size(); ++view) {
    if (is_blank[view]) places.push_back(view);
  }
  return places;
}

}  // namespace sinoflow::methods
