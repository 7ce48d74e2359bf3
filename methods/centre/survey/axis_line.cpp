#include "methods/centre/survey/axis_line.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::methods {
namespace {

constexpr std::size_t least_rows_for_tilt = 8;
/// The 10 degrees that `reconstruct` takes.
constexpr double steepest_axis = 0.176;
/// In pixels: a tilt that moves nothing by more is left alone.
constexpr double harmless_move = 0.25;
/// In pixels: two standard errors of a centre that is sure, and of one that is still used.
constexpr double sure_within = 0.5;
constexpr double usable_within = 1;

using AxisRows = std::vector<RowAxis*>;

double height_of(const RowAxis* axis) { return static_cast<double>(axis->row); }

/// A row that hardly holds the sample has less of a vote.
double votes_of(const AxisRows& rows) {
  double votes = 0;
  for (const RowAxis* axis : rows) votes += 1 / (1.1 - axis->correlation);
  return votes;
}

/// The set with the most votes that lies near a line through two of them.
AxisRows agreeing_rows(const AxisRows& rows, double tolerance, std::optional<double> given_slope) {
  AxisRows best;
  for (const RowAxis* one : rows) {
    for (const RowAxis* other : rows) {
      const double slope = given_slope.value_or(
          one == other ? 0 : (other->column.value - one->column.value) / (height_of(other) - height_of(one)));
      if (std::abs(slope) > steepest_axis) continue;
      AxisRows near = rows;
      std::erase_if(near, [&](const RowAxis* axis) {
        const double expected = one->column.value + slope * (height_of(axis) - height_of(one));
        return std::abs(axis->column.value - expected) > tolerance + 3 * axis->column.error;
      });
      if (votes_of(near) > votes_of(best)) best = near;
    }
  }
  return best;
}

/// Weighted sums about the rows' middle.
struct RowSums {
  explicit RowSums(const AxisRows& rows) : count(static_cast<double>(rows.size())) {
    for (const RowAxis* axis : rows) weight += axis->column.weight();
    for (const RowAxis* axis : rows) {
      row += axis->column.weight() / weight * height_of(axis);
      column += axis->column.weight() / weight * axis->column.value;
    }
    for (const RowAxis* axis : rows) {
      const double down = height_of(axis) - row;
      const double across = axis->column.value - column;
      row_squares += axis->column.weight() * down * down;
      column_squares += axis->column.weight() * across * across;
      products += axis->column.weight() * down * across;
    }
  }

  /// In units of the rows' own variances.
  double misfit(double slope, double unknowns) const {
    return std::max(0.0, column_squares - 2 * slope * products + slope * slope * row_squares) /
           std::max(1.0, count - unknowns);
  }

  Estimate slope() const {
    const double value = products / row_squares;
    return {value, std::sqrt(std::max(1.0, misfit(value, 2)) / row_squares)};
  }

  /// The rows share the errors of the views. Only the part that shows as their scatter averages out.
  double column_error(double slope) const {
    const double scatter = misfit(slope, 1);
    return std::sqrt((std::max(0.0, 1 - scatter) * count + scatter) / weight);
  }

  double count;
  double weight = 0;
  double row = 0;
  double column = 0;
  double row_squares = 0;
  double column_squares = 0;
  double products = 0;
};

Estimate lean_of(const AxisRows& rows) {
  std::vector<Estimate> leans;
  for (const RowAxis* axis : rows) leans.push_back(axis->slope);
  return weighted_mean(leans);
}

Estimate slope_of(const AxisRows& rows, const RowSums& sums) {
  const bool are_apart = rows.back()->row - rows.front()->row >= least_rows_for_tilt / 2;
  const Estimate both[]{lean_of(rows), are_apart ? sums.slope() : Estimate{}};
  return weighted_mean(both);
}

}  // namespace

AxisLine fit_axis(std::vector<RowAxis>& rows, const Shape& detector, std::optional<double> given_tilt) {
  // Real detectors of thousands of columns blur over more than a pixel.
  const double pixel = std::max(1.0, static_cast<double>(detector.columns) / 1600);
  std::optional<double> given_slope;
  if (given_tilt || detector.rows < least_rows_for_tilt)
    given_slope = std::tan(given_tilt.value_or(0) * one_degree);
  AxisRows clear;
  for (RowAxis& axis : rows) {
    if (axis.rejection.empty()) clear.push_back(&axis);
  }
  const AxisRows agreeing = agreeing_rows(clear, 0.5 * pixel, given_slope);
  for (RowAxis* axis : clear) {
    if (std::ranges::count(agreeing, axis) == 0)
      axis->rejection = "it is off the line through the other rows";
  }
  if (agreeing.empty()) return {};

  const RowSums sums(agreeing);
  const Estimate slope = given_slope ? Estimate{} : slope_of(agreeing, sums);
  AxisLine line{.tilt = given_tilt, .is_tilted = given_tilt.has_value()};
  if (slope.is_known()) {
    line.tilt = std::atan(std::clamp(slope.value, -steepest_axis, steepest_axis)) / one_degree;
    line.tilt_uncertainty = std::atan(2 * slope.error) / one_degree;
    // A sample with no structure along the axis feels only the sideways move.
    const bool mixes_rows = lean_of(agreeing).error < std::abs(slope.value) / 2;
    const double furthest =
        static_cast<double>(mixes_rows ? std::max(detector.rows, detector.columns) : detector.rows) / 2;
    line.is_tilted =
        std::abs(slope.value) > 3 * slope.error && std::abs(slope.value) * furthest > harmless_move;
  }
  const double used_slope = std::tan(line.axis().tilt * one_degree);
  const std::size_t middle = detector.rows / 2;
  const double to_middle = static_cast<double>(middle) - sums.row;
  const double at_sample = 2 * sums.column_error(used_slope);
  line.centre = sums.column + used_slope * to_middle;
  line.uncertainty =
      std::hypot(at_sample, line.is_tilted && slope.is_known() ? 2 * slope.error * to_middle : 0);

  // Any two rows lie on a line, so most must.
  const bool is_borne_out = 3 * votes_of(agreeing) > 2 * votes_of(clear) && 3 * agreeing.size() > rows.size();
  if (!is_borne_out || std::abs(used_slope) > 0.99 * steepest_axis || at_sample > usable_within * pixel)
    return line;
  const auto checked = std::ranges::count(agreeing, false, &RowAxis::is_unchecked);
  const bool is_sure = at_sample <= sure_within * pixel && 2 * agreeing.size() > rows.size() && checked > 0;
  line.confidence = is_sure ? AxisLine::Confidence::sure : AxisLine::Confidence::likely;
  return line;
}

}  // namespace sinoflow::methods
