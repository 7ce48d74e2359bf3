#include "methods/centre/survey/gap_check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/acquisition.hpp"

namespace sinoflow::methods {

GapCheck::GapCheck(std::span<const double> phases) {
  const double span = phases.back() - phases.front();
  if (std::abs(span - std::numbers::pi) > 4 * one_degree) return;
  // All trials blend the same views, and enough of them to tell motion from noise.
  const auto depth = static_cast<std::size_t>(8 * one_degree / usual_step(phases)) + 1;
  if (depth < 3 || 4 * depth > phases.size()) return;
  for (const int degrees : {152, 156, 160, 164, 168, 176, 178, 180, 182, 184}) {
    const double factor = degrees * one_degree / span;
    trials_.push_back({factor, degrees < 176, Pairing::opposite(stretched(phases, factor), depth, 1)});
  }
}

void GapCheck::add(const EdgePyramid& pyramid) {
  // Only coarse edges move little enough to be followed across the gap.
  for (Trial& trial : trials_) {
    const std::vector<LinePair> lines = trial.seam.lines(pyramid.back());
    trial.misfit += misfit_of(lines, best_lag(lines, true));
  }
}

std::optional<double> GapCheck::factor() const {
  if (trials_.empty()) return std::nullopt;
  const auto best = [&](bool has_gap) -> const Trial& {
    return *std::ranges::min_element(trials_, {}, [&](const Trial& trial) {
      return trial.has_gap == has_gap ? trial.misfit.share() : HUGE_VAL;
    });
  };
  const Trial& open = best(true);
  const bool is_clear = best(false).misfit.share() > 1.25 * open.misfit.share() + 0.002;
  return is_clear ? std::optional(open.factor) : std::nullopt;
}

}  // namespace sinoflow::methods
