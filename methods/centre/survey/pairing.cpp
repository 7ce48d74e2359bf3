#include "methods/centre/survey/pairing.hpp"

#include <algorithm>
#include <numbers>

#include "methods/centre/survey/statistics.hpp"
#include "runtime/core/acquisition.hpp"

namespace sinoflow::methods {
namespace {

using std::numbers::pi;

template <class T>
void thin_out(std::vector<T>& items, std::size_t most) {
  if (items.size() <= most) return;
  std::vector<T> kept;
  for (std::size_t index = 0; index < most; ++index)
    kept.push_back(items[index * (items.size() - 1) / (most - 1)]);
  items = std::move(kept);
}

void subtract_mean(std::vector<LinePair>& pairs, std::vector<float> LinePair::*side) {
  std::vector<float> mean((pairs.front().*side).size());
  for (const LinePair& pair : pairs) {
    for (std::size_t x = 0; x < mean.size(); ++x)
      mean[x] += (pair.*side)[x] / static_cast<float>(pairs.size());
  }
  for (LinePair& pair : pairs) {
    for (std::size_t x = 0; x < mean.size(); ++x) (pair.*side)[x] -= mean[x];
  }
}

}  // namespace

double usual_step(std::span<const double> phases) {
  std::vector<double> steps{0};
  for (std::size_t index = 1; index < phases.size(); ++index)
    steps.push_back(phases[index] - phases[index - 1]);
  return quantile_of(std::move(steps), 0.75);
}

double distance_to_nearest(std::span<const double> phases, double phase) {
  const auto next = std::ranges::lower_bound(phases, phase);
  return std::min(next == phases.end() ? HUGE_VAL : *next - phase,
                  next == phases.begin() ? HUGE_VAL : phase - next[-1]);
}

std::vector<double> stretched(std::span<const double> phases, double factor) {
  std::vector<double> result(phases.size());
  std::ranges::transform(phases, result.begin(), [&](double phase) { return phase * factor; });
  return result;
}

Pairing Pairing::opposite(std::span<const double> phases, std::size_t depth, std::size_t most) {
  constexpr std::size_t least_pairs = 6;
  const double step = usual_step(phases);
  std::vector<double> matched;
  for (const double phase : phases) {
    if (phase < phases.front() + pi && phase + pi <= phases.back() &&
        distance_to_nearest(phases, phase + pi) <= step)
      matched.push_back(phase);
  }
  Pairing pairing;
  if (matched.size() >= least_pairs && matched.back() - matched.front() > 10 * one_degree) {
    pairing.is_seam = false;
    pairing.shows_motion = matched.back() - matched.front() > pi / 2;
    thin_out(matched, most);
  } else {
    matched = {(phases.front() + phases.back() - pi) / 2};
  }
  for (const double phase : matched)
    pairing.pairs.emplace_back(Blend::around(phases, depth, phase), Blend::around(phases, depth, phase + pi));
  return pairing;
}

Pairing Pairing::controls(std::span<const double> phases, std::size_t depth, std::size_t most) {
  const std::size_t count = phases.size();
  const double gap = std::max(pi - (phases.back() - phases.front()), 0.0);
  // The ends may have closer views than the rest.
  const double step = std::max(phases[depth - 1] - phases.front(), phases.back() - phases[count - depth]) /
                      static_cast<double>(depth - 1);
  std::vector<std::pair<std::size_t, std::size_t>> ends;
  std::vector<double> extents;
  for (std::size_t end = depth; end + depth <= count; ++end) {
    const auto next = std::max<std::size_t>(
        end, std::ranges::lower_bound(phases, phases[end - 1] + gap - step / 2) - phases.begin());
    if (next + depth > count) break;
    ends.emplace_back(end, next);
    extents.push_back(phases[next + depth - 1] - phases[end - depth]);
  }
  if (ends.empty()) return {.is_mirrored = false};
  const double widest =
      std::max(gap + static_cast<double>(2 * depth) * step,
               quantile_of(extents, 5.0 / std::max(10.0, static_cast<double>(ends.size()))));
  std::erase_if(ends, [&](const auto& both) {
    return phases[both.second + depth - 1] - phases[both.first - depth] > widest;
  });
  thin_out(ends, most);
  Pairing pairing{.is_mirrored = false};
  for (const auto& [end, next] : ends) {
    const double middle = (phases[end - 1] + phases[next]) / 2;
    pairing.pairs.emplace_back(Blend::of_lines(phases, end - depth, depth, middle),
                               Blend::of_lines(phases, next, depth, middle));
  }
  return pairing;
}

double usual_misfit(std::span<const LinePair> controls, bool is_for_seam) {
  if (controls.empty()) return 0;
  Misfit at_ends = misfit_of(controls.front(), 0);
  at_ends += misfit_of(controls.back(), 0);
  return std::max(misfit_of(controls, 0).share(), is_for_seam ? at_ends.share() : 0);
}

std::vector<LinePair> Pairing::lines(const Sinogram& edges) const {
  std::vector<LinePair> result;
  for (const auto& [first, second] : pairs) {
    std::vector<float>& other =
        result.emplace_back(LinePair{edges.blended(first), edges.blended(second)}).second;
    if (!is_mirrored) continue;
    std::ranges::reverse(other);
    for (float& edge : other) edge = -edge;
  }
  // A stripe is its own mirror image.
  if (shows_motion && !result.empty()) {
    subtract_mean(result, &LinePair::first);
    subtract_mean(result, &LinePair::second);
  }
  return result;
}

}  // namespace sinoflow::methods
