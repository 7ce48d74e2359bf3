#include "kernels/solvers/variation_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sinoflow::inline kernels {
namespace {

using std::numbers::pi;

/// At a frequency f, a view shares its line of the spectrum with those within 1 / (f side) radians.
class Neighbours {
 public:
  explicit Neighbours(const std::vector<double>& angles) {
    for (const double angle : angles) {
      const double direction = direction_of(angle);
      sorted_.insert(sorted_.end(), {direction - pi, direction, direction + pi});
    }
    std::ranges::sort(sorted_);
    sums_.resize(sorted_.size() + 1);
    std::partial_sum(sorted_.begin(), sorted_.end(), sums_.begin() + 1);
  }

  /// The views within `reach`, each of which counts for less with its distance.
  double about(double angle, double reach) const {
    const double own = direction_of(angle);
    return (distances_below(own - reach) - 2 * distances_below(own) + distances_below(own + reach)) / reach;
  }

 private:
  static double direction_of(double angle) { return angle - pi * std::floor(angle / pi); }

  double distances_below(double place) const {
    const auto below = std::ranges::lower_bound(sorted_, place) - sorted_.begin();
    return static_cast<double>(below) * place - sums_[below];
  }

  std::vector<double> sorted_;
  std::vector<double> sums_;
};

}  // namespace

// The method converges if one over the dual step is at least the primal step times F B, plus half of the
// largest variance. With even angles, F B along a line is one over the ramp where neighbouring views overlap,
// and beyond that the longest ray, for each time that its direction is repeated. The lines are mirrored,
// since a jump at their ends would raise it.
SolverNeeds VariationSolver::needs(const IterativeProblem& problem) const {
  const std::size_t length = 2 * fast_fft_length(problem.padding.length);
  const auto side = static_cast<double>(std::max(problem.grid.rows, problem.grid.columns));
  const std::vector<double> angles = problem.angles_of_lines();
  const auto views = static_cast<double>(angles.size());
  const Neighbours neighbours(angles);
  double repeats = 0;
  for (const double angle : angles) repeats += neighbours.about(angle, 0.25 / side) / views;
  // In sides of the grid.
  const auto overlap = [=](double reach) { return std::hypot(views * reach / pi, 1.5 * repeats); };

  // A view with more neighbours than that, at any frequency, takes a shorter step.
  std::vector<float> steps_of_views;
  for (const double angle : angles) {
    double share = 1;
    for (int halvings = 0; std::ldexp(pi, -halvings) > 1 / side; ++halvings) {
      const double reach = std::ldexp(pi, -halvings);
      share = std::min(share, overlap(reach) / neighbours.about(angle, reach));
    }
    steps_of_views.push_back(static_cast<float>(share));
  }
  const auto step = [=, primal = primal_step(problem)](std::size_t bin) {
    const double frequency = std::hypot(static_cast<double>(bin) / static_cast<double>(length), 0.3 / side);
    return 1 / (primal * side * overlap(1 / (frequency * side)) + RelativeVariance::most / 2);
  };
  return {SolverNeeds::Smoothing::planes,
          LineFilterSpec{{.length = length, .mirrors = true}, step, std::move(steps_of_views)}};
}

Range VariationSolver::measured_columns(const IterativeProblem& problem) {
  const std::vector<float>& weights = problem.ray_weights;
  const auto counts = [](float weight) { return weight > 0; };
  const auto first = std::ranges::find_if(weights, counts);
  if (first == weights.end()) return {0, problem.padding.length};
  return {static_cast<std::size_t>(first - weights.begin()),
          static_cast<std::size_t>(weights.rend() - std::find_if(weights.rbegin(), weights.rend(), counts))};
}

// This factor, and that on the weight, gave the least errors in the fewest iterations on phantoms.
double VariationSolver::primal_step(const IterativeProblem& problem) {
  return 0.5 / static_cast<double>(problem.all_lines().size());
}

// The backprojected noise grows with the root of the number of views.
Variation VariationSolver::variation(const IterativeProblem& problem) const {
  const double weight = 1.5 * strength * std::sqrt(static_cast<double>(problem.all_lines().size()));
  return {.scheme = Variation::Scheme::planar,
          .weight = primal_step(problem) * weight,
          .iterations = 16,
          .is_nonnegative = is_nonnegative};
}

}  // namespace sinoflow::inline kernels
