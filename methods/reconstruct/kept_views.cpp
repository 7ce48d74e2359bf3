#include "methods/reconstruct/kept_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/error.hpp"

namespace sinoflow::methods {
namespace {

constexpr double whole_turn = 2 * std::numbers::pi;

double phase_in_turn(double angle) { return wrap_angle(angle, whole_turn); }

}  // namespace

void LeftOutViews::declare(Parameters& parameters) {
  parameters
      .add("leave_out", views_,
           "Views that play no part, such as blank ones, counted from 0 in the preview; null is none.")
      .referable();
}

std::vector<std::size_t> LeftOutViews::kept_of(std::size_t count) const {
  std::vector<bool> is_left_out(count);
  for (const std::size_t view : views_.value_or(std::vector<std::size_t>{})) {
    if (view >= count) {
      throw ParameterError("leave_out",
                           fmt::format("names view {}, but the views are 0 to {}", view, count - 1),
                           "Count the projections of the loader's preview, without darks and flats.");
    }
    is_left_out[view] = true;
  }
  std::vector<std::size_t> kept;
  for (std::size_t view = 0; view < count; ++view) {
    if (!is_left_out[view]) kept.push_back(view);
  }
  if (kept.empty())
    throw ParameterError("leave_out", fmt::format("names all {} views", count), "Keep at least one.");
  return kept;
}

ViewInterpolator::ViewInterpolator(const Angles& angles, const std::vector<std::size_t>& kept)
    : angles_(angles), is_kept_(angles.size()) {
  for (const std::size_t view : kept) {
    is_kept_[view] = true;
    views_.push_back({phase_in_turn(angles[view]), static_cast<std::uint32_t>(view)});
  }
  std::ranges::stable_sort(views_, {}, &PlacedView::phase);
}

LineMix ViewInterpolator::mix_for(std::size_t view, std::size_t line) const {
  const auto index = static_cast<std::uint32_t>(view);
  return {.line = static_cast<std::uint32_t>(line),
          .own = is_kept_[view] ? ViewPair{{index, index}, {1, 0}} : pair_about(angles_[view]),
          .opposite = pair_about(angles_[view] + std::numbers::pi)};
}

ViewPair ViewInterpolator::pair_about(double angle) const {
  const double phase = phase_in_turn(angle);
  const auto next = std::ranges::upper_bound(views_, phase, {}, &PlacedView::phase);
  const PlacedView& before = next == views_.begin() ? views_.back() : next[-1];
  const PlacedView& after = next == views_.end() ? views_.front() : *next;
  const double behind = phase - before.phase + (next == views_.begin() ? whole_turn : 0);
  const double ahead = after.phase - phase + (next == views_.end() ? whole_turn : 0);

  // The error of a linear interpolation goes with this product: in steps, it is 1 for a single missing view.
  const double step = whole_turn / static_cast<double>(angles_.size());
  const double error = behind * ahead / (step * step);
  // With any less, the opposite view would take over too abruptly at its edge.
  constexpr double least_trust = 0.02;
  const double trust = std::max(1 / (1 + 8 * error * error), least_trust);
  const double share_after = behind > 0 ? behind / (behind + ahead) : 0;
  return {{before.index, after.index},
          {static_cast<float>(trust * (1 - share_after)), static_cast<float>(trust * share_after)}};
}

}  // namespace sinoflow::methods
