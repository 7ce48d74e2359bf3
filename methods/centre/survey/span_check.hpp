#pragma once

#include <array>

#include "methods/centre/survey/gap_check.hpp"
#include "methods/centre/survey/moments.hpp"
#include "methods/centre/survey/opposite_views.hpp"

namespace sinoflow::methods {

/// Tries whether the views fit each other much better if all angles are multiplied by some factor.
class SpanCheck {
 public:
  explicit SpanCheck(const std::vector<double>& phases);

  /// One band. It has no `moments` where its sample leaves the view.
  void add(const EdgePyramid& pyramid, const std::optional<Moments>& moments);

  /// Nothing where the angles seem right, or nothing shows that they are not.
  /// With `has_many_matches`, views all round a turn have matched their opposites, so the angles are seldom
  /// far off.
  std::optional<double> factor(bool has_many_matches) const;

 private:
  /// Fine edges tell small errors, and coarse ones can be followed across a gap.
  static constexpr std::array<std::size_t, 2> most_columns{96, 48};
  using Misfits = std::array<double, most_columns.size()>;

  struct Trial {
    double factor = 1;
    double span = 0;
    /// Empty where the gap is too wide.
    Pairing pairing;
    /// Sums over the bands.
    Misfits misfits{};
  };

  double misfit(const Trial& trial, std::size_t scale) const;
  double misfit_of_controls(std::size_t scale) const;
  double misfit_of_moments(double factor) const;
  bool ends_join(std::size_t scale) const;
  bool is_plainly_half_a_turn() const;
  bool differs(const Trial& trial) const;
  std::optional<double> factor_by_opposite_views(std::size_t scale) const;
  std::optional<double> factor_by_moments() const;

  std::vector<double> phases_;
  /// The first has the angles as they are.
  std::vector<Trial> trials_;
  Pairing controls_;
  GapCheck gap_;
  Misfits of_controls_{};
  /// Misfits of what moves, with the angles doubled: between opposite views, and between each view and
  /// itself.
  double doubled_motion_ = 0;
  double asymmetry_ = 0;
  double bands_ = 0;
  std::vector<Moments> moments_;
};

}  // namespace sinoflow::methods
