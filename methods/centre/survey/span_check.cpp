#include "methods/centre/survey/span_check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/acquisition.hpp"

namespace sinoflow::methods {
namespace {

using std::numbers::pi;

constexpr std::size_t tried_pairs = 4;
/// The trials with factors of 1/2 and 2.
constexpr std::size_t halving = 1;
constexpr std::size_t doubling = 2;
constexpr double widest_tried_gap = 30 * one_degree;

std::size_t depth_for(std::span<const double> phases) {
  const double gap = pi - (phases.back() - phases.front());
  return static_cast<std::size_t>(
      std::max(2.0, std::min(gap / usual_step(phases), static_cast<double>(phases.size()) / 4)));
}

}  // namespace

SpanCheck::SpanCheck(const std::vector<double>& phases)
    : phases_(phases), controls_(Pairing::controls(phases, depth_for(phases), 16)), gap_(phases) {
  const double span = phases.back() - phases.front();
  std::vector<double> factors{1, 0.5, 2};
  for (int degrees = 120; degrees <= 380; degrees += degrees < 220 ? 2 : 4)
    factors.push_back(degrees * one_degree / span);
  for (const double factor : factors) {
    Trial& trial = trials_.emplace_back(Trial{factor, factor * span});
    if (trial.span < pi - widest_tried_gap) continue;
    const std::vector<double> tried = stretched(phases, factor);
    trial.pairing = Pairing::opposite(tried, depth_for(tried), tried_pairs);
    // So that all trials are judged by the same edges.
    trial.pairing.shows_motion = false;
  }
}

void SpanCheck::add(const EdgePyramid& pyramid, const std::optional<Moments>& moments) {
  if (moments && moments->has_mass()) moments_.push_back(*moments);
  gap_.add(pyramid);
  // A band that is mostly noise would hide what the others show.
  constexpr double mostly_noise = 0.5;
  if (misfit_of(controls_.lines(pyramid[level_within(pyramid, most_columns[0])]), 0).share() > mostly_noise)
    return;
  for (std::size_t scale = 0; scale < most_columns.size(); ++scale) {
    const Sinogram& edges = pyramid[level_within(pyramid, most_columns[scale])];
    of_controls_[scale] += usual_misfit(controls_.lines(edges), trials_.front().pairing.is_seam);
    for (Trial& trial : trials_) {
      if (trial.pairing.pairs.empty()) continue;
      const std::vector<LinePair> lines = trial.pairing.lines(edges);
      const double lag = best_lag(lines, trial.pairing.is_seam);
      trial.misfits[scale] += misfit_of(lines, lag).share();
      if (scale > 0 || &trial != &trials_[doubling]) continue;
      Pairing moving = trial.pairing;
      moving.shows_motion = true;
      doubled_motion_ += misfit_of(moving.lines(edges), lag).share();
      for (auto& [view, opposite] : moving.pairs) opposite = view;
      asymmetry_ += misfit_of(moving.lines(edges), lag).share();
    }
  }
  ++bands_;
}

double SpanCheck::misfit(const Trial& trial, std::size_t scale) const {
  return trial.pairing.pairs.empty() || bands_ == 0 ? 1 : trial.misfits[scale] / bands_;
}

double SpanCheck::misfit_of_controls(std::size_t scale) const {
  return bands_ == 0 ? 0 : of_controls_[scale] / bands_;
}

bool SpanCheck::ends_join(std::size_t scale) const {
  // Views that have true opposites need no extrapolation, and so have less noise than the controls.
  const Trial& stated = trials_.front();
  return bands_ == 0 ||
         misfit(stated, scale) < (stated.pairing.is_seam ? 2 : 1) * misfit_of_controls(scale) + 0.001;
}

// Whether the last view repeats the first is often misstated, and does little harm.
bool SpanCheck::differs(const Trial& trial) const {
  const double span = trials_.front().span;
  return std::abs(trial.span - span) > std::max(span / 36, 1.5 * usual_step(phases_));
}

std::optional<double> SpanCheck::factor_by_opposite_views(std::size_t scale) const {
  if (bands_ == 0) return std::nullopt;
  const Trial& stated = trials_.front();
  const Trial& best = std::ranges::min(trials_, {}, [&](const Trial& trial) { return misfit(trial, scale); });
  const double least = misfit(best, scale);
  const double usual = misfit_of_controls(scale);
  // A square bar on the axis looks the same after a quarter turn, so its views match at other spans too. Each
  // of them is then its own mirror image.
  const bool is_symmetric = asymmetry_ / bands_ < 0.6;
  // Many pairs outweigh one seam, which a nearly round sample closes at any angle.
  const Trial& doubled = trials_[doubling];
  if (scale == 0 && stated.pairing.is_seam && !doubled.pairing.is_seam &&
      misfit(doubled, scale) < usual + 0.01 && usual < 0.1 && doubled_motion_ / bands_ < 0.15 &&
      !is_symmetric)
    return doubled.factor;
  if (!differs(best) || stated.pairing.pairs.empty()) return std::nullopt;
  // Among so many trials, some seam fits better by chance. It must fit as well as a true one does.
  const double leeway = best.span < pi || least < 0.2 * misfit(stated, scale) ? 6 : 3;
  const bool is_match = least < std::min(leeway * usual + 0.01, 0.15);
  if (!ends_join(scale) && is_match && least < 0.35 * misfit(stated, scale)) return best.factor;
  // In noise, it takes several pairs that match at this span and at none that is far from it.
  const auto is_rival = [&](const Trial& trial) {
    return std::abs(trial.span - best.span) > 0.12 * best.span && misfit(trial, scale) < 1.4 * least + 0.002;
  };
  if (!best.pairing.is_seam && !(is_symmetric && ends_join(scale)) && least < std::min(usual, 0.15) &&
      std::max(2 * least + 0.002, 0.7 * usual) < misfit(stated, scale) &&
      std::ranges::none_of(trials_, is_rival))
    return best.factor;
  return std::nullopt;
}

double SpanCheck::misfit_of_moments(double factor) const {
  const std::vector<double> phases = stretched(phases_, factor);
  double sum = 0;
  for (const Moments& moments : moments_) sum += moments.misfit(phases);
  return sum;
}

// Beam hardening spoils the moments too, but no other span then brings them down to their noise.
std::optional<double> SpanCheck::factor_by_moments() const {
  if (moments_.empty()) return std::nullopt;
  const auto misfit_at = [this](const Trial& trial) { return misfit_of_moments(trial.factor); };
  const double of_noise = 2 * static_cast<double>(moments_.size());
  const double stated = misfit_at(trials_.front());
  const auto views = static_cast<double>(phases_.size());
  const bool is_vouched_for = trials_.front().span > pi - 10 * one_degree && ends_join(0) && ends_join(1);
  const double least_gain = (is_vouched_for ? 60 : ends_join(0) ? 30 : 15) / views;
  if (stated < 0.8 * of_noise + least_gain) return std::nullopt;
  std::vector<double> misfits(trials_.size());
  std::ranges::transform(trials_, misfits.begin(), misfit_at);
  const auto least = std::ranges::min_element(misfits);
  const Trial& rigid = trials_[least - misfits.begin()];
  // Where that span has opposite views, they must bear it out.
  const double allowed = std::max(misfit(trials_.front(), 1), misfit_of_controls(1));
  const bool is_borne_out = rigid.span < pi || misfit(rigid, 1) < std::min(0.3, allowed);
  // The more is left unexplained, the larger the gain must be. A span that is far off may leave a little.
  const bool is_far = std::abs(rigid.span - trials_.front().span) > 12 * one_degree;
  const double unexplained = *least - (is_far ? 1.4 : 1) * of_noise;
  const bool is_clear = *least < (is_far && !is_vouched_for ? 4 : 2) * of_noise &&
                        stated - *least > std::max(least_gain * *least / of_noise, 3 * unexplained);
  return is_clear && is_borne_out && differs(rigid) ? std::optional(rigid.factor) : std::nullopt;
}

bool SpanCheck::is_plainly_half_a_turn() const {
  const auto shows_it = [this](std::size_t scale) {
    return misfit(trials_.front(), scale) > 0.3 &&
           misfit(trials_[halving], scale) < misfit_of_controls(scale) + 0.02;
  };
  return shows_it(0) && shows_it(1);
}

std::optional<double> SpanCheck::factor(bool has_many_matches) const {
  std::optional<double> found = factor_by_opposite_views(0);
  if (!found && !has_many_matches) found = factor_by_opposite_views(1);
  // The views of a symmetric sample, such as a plate or a pin, match at other spans too. Its moments do not.
  const auto unless_contradicted = [this](std::optional<double> tried) {
    const bool is_worse =
        tried && !moments_.empty() && misfit_of_moments(*tried) > 1.05 * misfit_of_moments(1);
    return is_worse ? std::nullopt : tried;
  };
  found = unless_contradicted(found);
  if (!found) found = factor_by_moments();
  // Last, since it tells the size of a gap only roughly.
  if (!found) found = unless_contradicted(gap_.factor());
  // Views can match all round by chance too, in a narrow overlap, or about a column where a small sample
  // turns back.
  const bool holds = has_many_matches && !is_plainly_half_a_turn();
  return found && (!holds || std::abs(*found - 1) < 0.2) ? found : std::nullopt;
}

}  // namespace sinoflow::methods
