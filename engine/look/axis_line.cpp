#include "engine/look/axis_line.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sinoflow::engine {
namespace {

/// In pixels. One row's error is taken to be no less, however well the rows agree.
constexpr double least_row_error = 0.125;
constexpr std::size_t least_rows_for_tilt = 8;
/// The 10 degrees that `reconstruct` takes.
constexpr double steepest_axis = 0.176;

using AxisRows = std::vector<RowAxis*>;

double height_of(const RowAxis* axis) { return static_cast<double>(axis->row); }

/// The largest set that lies near a line through two of them; of equal ones, the most upright.
AxisRows agreeing_rows(const AxisRows& rows, double tolerance) {
  AxisRows best;
  double best_slope = 0;
  for (const RowAxis* one : rows) {
    for (const RowAxis* other : rows) {
      const double slope =
          one == other ? 0
                       : (other->column.value() - one->column.value()) / (height_of(other) - height_of(one));
      if (std::abs(slope) > steepest_axis) continue;
      AxisRows near = rows;
      std::erase_if(near, [&](const RowAxis* axis) {
        const double expected = one->column.value() + slope * (height_of(axis) - height_of(one));
        return std::abs(axis->column.value() - expected) > tolerance;
      });
      if (near.size() > best.size() || (near.size() == best.size() && std::abs(slope) < best_slope)) {
        best = near;
        best_slope = std::abs(slope);
      }
    }
  }
  return best;
}

AxisLine least_squares_axis(const AxisRows& rows, std::size_t height) {
  const auto count = static_cast<double>(rows.size());
  double mean_row = 0;
  double mean_column = 0;
  for (const RowAxis* axis : rows) {
    mean_row += height_of(axis) / count;
    mean_column += axis->column.value() / count;
  }
  double row_squares = 0;
  double column_squares = 0;
  double products = 0;
  for (const RowAxis* axis : rows) {
    const double down = height_of(axis) - mean_row;
    const double across = axis->column.value() - mean_column;
    row_squares += down * down;
    column_squares += across * across;
    products += down * across;
  }
  const auto row_error = [](double squares, double freedom) {
    return std::max(least_row_error, std::sqrt(std::max(squares, 0.0) / std::max(freedom, 1.0)));
  };
  // The rows share the errors of the method, so their number does not reduce those.
  AxisLine line{.centre = mean_column, .uncertainty = 2 * row_error(column_squares, count - 1)};
  const std::size_t apart = rows.back()->row - rows.front()->row;
  if (apart < least_rows_for_tilt) return line;

  constexpr double degrees = 180 / std::numbers::pi;
  const double slope = products / row_squares;
  const double error = row_error(column_squares - slope * products, count - 2);
  const double slope_error = error / std::sqrt(row_squares);
  line.tilt = std::atan(slope) * degrees;
  line.tilt_uncertainty = std::atan(2 * slope_error) * degrees;
  line.is_tilted = std::abs(slope) > 3 * slope_error && std::abs(slope) * static_cast<double>(apart) > 0.5;
  if (!line.is_tilted) return line;
  const std::size_t middle = height / 2;
  const double to_middle = static_cast<double>(middle) - mean_row;
  line.centre += slope * to_middle;
  line.uncertainty = 2 * std::hypot(error, slope_error * to_middle);
  return line;
}

}  // namespace

AxisLine fit_axis(std::vector<RowAxis>& rows, std::size_t height, std::size_t width) {
  AxisRows clear;
  for (RowAxis& axis : rows) {
    if (axis.rejection.empty()) clear.push_back(&axis);
  }
  const AxisRows agreeing = agreeing_rows(clear, std::max(0.75, static_cast<double>(width) / 2000));
  for (RowAxis* axis : clear) {
    if (std::ranges::count(agreeing, axis) == 0)
      axis->rejection = "it is off the line through the other rows";
  }
  // Any two rows lie on a line, so most must; and one row is enough only where there is no other.
  if (2 * agreeing.size() <= rows.size() || (height > 1 && agreeing.size() < 2)) return {};
  AxisLine line = least_squares_axis(agreeing, height);
  const bool is_sure = agreeing.size() >= std::max<std::size_t>(2, rows.size() - 1) && line.uncertainty <= 1;
  line.confidence = is_sure ? AxisLine::Confidence::sure : AxisLine::Confidence::likely;
  return line;
}

}  // namespace sinoflow::engine
