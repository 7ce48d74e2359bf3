#include "methods/centre/survey/blank_views.hpp"

#include <algorithm>

#include "methods/centre/survey/statistics.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {
namespace {

// As attenuations: a tenth of the beam, three quarters of it, 3% and a fifth.
constexpr double beam_lost = 2.3;
constexpr double beam_dimmed = 0.29;
constexpr double opaque = 3.5;
constexpr double deep_dip = 1.6;

void mark(std::vector<bool>& is_blank, Range views) {
  for (std::size_t view = views.begin; view < views.end; ++view) is_blank[view] = true;
}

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
      // The wedge that a long run would leave does more harm than a shallow dip.
      const bool is_short = end - first <= std::max<std::size_t>(3, count / 64);
      if (is_short || brightest[(first + end) / 2] > usual + deep_dip) mark(is_blank, {first, end});
      break;
    }
  }
}

/// A post comes in from a side and adds to the view's sum. A dense sample that turns does neither.
void mark_partly_blocked_views(std::span<const ViewLevels> levels, std::vector<bool>& is_blank) {
  const std::size_t count = levels.size();
  const auto usual = [&](float ViewLevels::*which) {
    std::vector<double> values(count);
    std::ranges::transform(levels, values.begin(), which);
    return quantile_of(std::move(values), 0.25);
  };
  const double least_darkest =
      std::max(usual(&ViewLevels::brightest) + opaque, usual(&ViewLevels::darkest) + beam_lost);
  const double least_mean = usual(&ViewLevels::mean) +
                            0.1 * std::abs(usual(&ViewLevels::mean) - usual(&ViewLevels::brightest)) + 0.05;
  const double least_end = usual(&ViewLevels::end) + beam_lost;
  const auto is_covered = [&](std::size_t view) {
    return levels[view].darkest > least_darkest && levels[view].mean > least_mean;
  };
  for (std::size_t first = 0; first < count; ++first) {
    if (!is_covered(first)) continue;
    Range run{first, first};
    while (run.end < count && is_covered(run.end)) ++run.end;
    first = run.end;
    // With the views in which it has only just come in.
    while (run.begin > 0 && levels[run.begin - 1].end > least_end) --run.begin;
    while (run.end < count && levels[run.end].end > least_end) ++run.end;
    // A narrow one may cross between two views.
    const bool is_brief = run.size() <= std::max<std::size_t>(3, count / 64);
    if (is_brief || std::ranges::any_of(levels.subspan(run.begin, run.size()),
                                        [&](const ViewLevels& view) { return view.end > least_end; }))
      mark(is_blank, run);
  }
}

}  // namespace

ViewLevels ViewLevels::of(std::span<float> line) {
  const auto at = [&](std::size_t place) {
    std::ranges::nth_element(line, line.begin() + static_cast<std::ptrdiff_t>(place));
    return line[place];
  };
  const auto mean = static_cast<float>(mean_of<float>(line));
  const float end = std::max(line.front(), line.back());
  return {at(line.size() / 10), mean, at(line.size() - 1 - line.size() / 50), end};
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
