#include "methods/centre/survey/view_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "methods/centre/survey/statistics.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/core/acquisition.hpp"

namespace sinoflow::methods {
namespace {

constexpr double whole_turn = 2 * std::numbers::pi;
/// Many scans go a little past a turn, which does not make them a series.
constexpr double repeats_from = whole_turn + 20 * one_degree;

/// From the first view, through any wrapping of the encoder. Empty where the steps are large.
std::vector<double> unwrapped(const Angles& angles) {
  std::vector<double> turned{0};
  std::vector<double> steps{0};
  for (std::size_t view = 1; view < angles.size(); ++view) {
    const double step = std::remainder(angles[view] - angles[view - 1], whole_turn);
    turned.push_back(turned.back() + step);
    steps.push_back(std::abs(step));
  }
  return quantile_of(steps, 0.5) < 30 * one_degree ? turned : std::vector<double>();
}

/// The first view that was taken after a whole turn, in a scan that goes on well past that.
std::size_t first_repeat(const Angles& angles) {
  if (rotation_of(angles) < repeats_from) return angles.size();
  const std::vector<double> turned = unwrapped(angles);
  return std::ranges::find_if(turned, [](double angle) { return std::abs(angle) >= whole_turn - 1e-6; }) -
         turned.begin();
}

}  // namespace

double rotation_of(const Angles& angles) {
  const std::vector<double> turned = unwrapped(angles);
  return turned.empty() ? 0 : std::ranges::max(turned) - std::ranges::min(turned);
}

ViewChoice ViewChoice::spread(const Angles& angles, std::size_t count, std::size_t depth) {
  constexpr std::size_t control_runs = 6;
  const std::size_t repeat = first_repeat(angles);
  const Turn turn(std::vector(angles.begin(), angles.begin() + repeat));
  const auto phase_of = [&](std::size_t view) {
    const double rest = std::fmod(angles[view] - angles[turn.order.front()], whole_turn);
    return rest < 0 ? rest + whole_turn : rest;
  };
  std::set<std::size_t> chosen;
  const auto choose_nearest = [&](double phase) {
    auto next = std::ranges::lower_bound(turn.phases, phase);
    if (next == turn.phases.end() || (next != turn.phases.begin() && phase - next[-1] < *next - phase))
      --next;
    chosen.insert(turn.order[next - turn.phases.begin()]);
  };
  const std::size_t most = count + count / 8 + 2 * depth * (control_runs + 1);
  if (repeat <= most || turn.span == 0) {
    for (std::size_t view = 0; view < std::min(repeat, most); ++view) chosen.insert(view);
  } else {
    const double step = std::numbers::pi /
                        std::ceil(static_cast<double>(count) * std::numbers::pi / std::max(turn.span, 1.0));
    for (std::size_t index = 0; static_cast<double>(index) * step < turn.span; ++index)
      choose_nearest(static_cast<double>(index) * step);
    if (std::abs(turn.span - std::numbers::pi) > 30 * one_degree) depth = 0;
    for (std::size_t index = 0; index < std::max<std::size_t>(depth, 1); ++index) {
      chosen.insert({turn.order[index], turn.order[repeat - 1 - index]});
      for (std::size_t run = 1; run <= control_runs && depth > 0; ++run) {
        const std::size_t middle = run * repeat / (control_runs + 1);
        chosen.insert({turn.order[middle + index], turn.order[middle - 1 - index]});
      }
    }
  }
  const std::size_t later = angles.size() - repeat;
  const std::size_t repeats = std::min(later, count / 8);
  for (std::size_t index = 0; index < repeats; ++index) {
    const std::size_t view = angles.size() - 1 - index * later / repeats;
    chosen.insert(view);
    choose_nearest(phase_of(view));
  }
  ViewChoice choice{.views = {chosen.begin(), chosen.end()}};
  for (const std::size_t view : chosen) {
    choice.phases.push_back(phase_of(view));
    choice.is_repeat.push_back(view >= repeat);
  }
  return choice;
}

std::vector<std::size_t> ViewChoice::by_phase() const {
  std::vector<std::size_t> places(views.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [this](std::size_t place) { return phases[place]; });
  return places;
}

}  // namespace sinoflow::methods
