#pragma once

#include "methods/centre/survey/opposite_views.hpp"

namespace sinoflow::methods {

/// Tries whether a scan that is stated as half a turn stops well short of it. Its two ends then match better
/// if they are extrapolated across a gap, though that adds noise. A sample that has drifted gains nothing so.
class GapCheck {
 public:
  explicit GapCheck(std::span<const double> phases);

  /// One band.
  void add(const EdgePyramid& pyramid);

  /// What the angles should be multiplied by. Nothing where no gap shows.
  std::optional<double> factor() const;

 private:
  struct Trial {
    double factor = 1;
    bool has_gap = false;
    Pairing seam;
    /// The sum over the bands.
    Misfit misfit;
  };

  std::vector<Trial> trials_;
};

}  // namespace sinoflow::methods
