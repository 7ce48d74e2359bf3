#pragma once

#include "methods/centre/survey/axis_line.hpp"
#include "methods/centre/survey/bands.hpp"
#include "methods/centre/survey/opposite_views.hpp"
#include "methods/centre/survey/view_choice.hpp"

namespace sinoflow::methods {

/// The chosen views that are not blank, as places in a `ViewChoice`, by phase.
struct UsableViews {
  /// By the middle band. Without `are_attenuations`, nothing can be said, and all are kept.
  UsableViews(const Bands& bands, const ViewChoice& choice, bool are_attenuations);

  std::vector<std::size_t> first_turn;
  std::vector<std::size_t> repeats;
};

/// What the bands show.
struct BandAnalysis {
  std::vector<RowAxis> rows;
  /// Of the row that matches best.
  std::vector<Curve::Point> curve;
  /// The attenuation of the air at the sides, if there is any; and the least that is common.
  std::optional<double> air;
  double brightest = 0;
  /// What the angles would have to be multiplied by, if they are wrong.
  std::optional<double> angle_factor;
  /// Later turns do not show what the first one does.
  bool has_changed = false;
};

/// `shifts` are those of the chosen views, or empty. `preferred` is in the detector's columns.
BandAnalysis analyse(const Bands& bands, const ViewChoice& choice, const UsableViews& usable,
                     std::span<const double> shifts, ColumnRange preferred);

/// For each band, how well its fine edges match in opposite views, about any column.
std::vector<double> match_scores(const Bands& bands, const ViewChoice& choice, const UsableViews& usable,
                                 std::span<const double> shifts);

/// What either takes from the heap.
Bytes analysis_bytes(const Bands::Layout& layout);

}  // namespace sinoflow::methods
