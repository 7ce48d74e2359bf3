#include "methods/reconstruct/tilted_axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "methods/reconstruct/recon_parameters.hpp"

namespace sinoflow::methods {

void TiltedAxis::declare(Parameters& parameters) {
  parameters
      .add_custom("center", "a number, a list of numbers or null", Value(),
                  "The column of the rotation axis in the middle row of the preview, or in each row; null is "
                  "the middle column.",
                  [this](const Value& value) { return store_centre(value); })
      .in("pixels")
      .referable(Reference{"centering", "centre_of_rotation"});
  parameters
      .add("tilt", degrees_,
           "How the axis leans: positive where its column grows with the row. The projections are rotated "
           "back. Null is the tilt that was found, or else 0.")
      .in("degrees")
      .at_least(-10)
      .at_most(10);
}

bool TiltedAxis::store_centre(const Value& value) {
  const auto is_column = [](const Value& item) { return item.is_number() && std::isfinite(item.real()); };
  centre_.reset();
  row_centres_.clear();
  if (value.kind() != Value::Kind::list) {
    if (is_column(value)) centre_ = value.real();
    return centre_ || value.is_null();
  }
  if (value.list().empty() || !std::ranges::all_of(value.list(), is_column)) return false;
  for (const Value& item : value.list()) row_centres_.push_back(item.real());
  centre_ = row_centres_[row_centres_.size() / 2];
  return true;
}

void TiltedAxis::check() const {
  if (degrees_.value_or(0) != 0 && !row_centres_.empty())
    throw ParameterError("tilt", "has no meaning where 'center' is a list", "Remove it, or give one centre.");
}

GivenAxis TiltedAxis::resolve(const Volume& input, Needs& needs) const {
  const Binning& binning = input.binning;
  const std::size_t height = binning.detector_rows(input.rows_in_preview());
  const bool is_listed = !row_centres_.empty();
  if (is_listed && row_centres_.size() != height) {
    throw ParameterError("center",
                         fmt::format("has {} numbers, but the data has {} rows", row_centres_.size(), height),
                         "Give one for each row of the preview, or one number and 'tilt'.");
  }
  const auto width = static_cast<double>(binning.detector_columns(input.shape.columns));
  const double centre = centre_.value_or((width - 1) / 2);
  const std::size_t middle = height / 2;
  const double found_tilt = input.acquisition.axis && !is_listed ? input.acquisition.axis->tilt : 0;
  const double tilt = degrees_.value_or(found_tilt);
  const double slope = std::tan(tilt * one_degree);
  const auto from_centre = [&](std::size_t row) {
    return is_listed ? row_centres_[row] - centre
                     : slope * (static_cast<double>(row) - static_cast<double>(middle));
  };
  double furthest = std::abs(from_centre(0));
  for (const double column : row_centres_) furthest = std::max(furthest, std::abs(column - centre));
  if (furthest > width) {
    throw ParameterError(
        is_listed ? "center" : "tilt",
        fmt::format("moves the axis by {:g} columns, but the detector has {}", furthest, width),
        "Check its unit.");
  }
  if (!is_listed) expect_on_detector(centre, "'center' is", input, needs);
  for (std::size_t row = 0; row < height && (is_listed || furthest > 0); ++row) {
    const std::string subject = fmt::format("in row {}, the axis is at column", row);
    expect_on_detector(centre + from_centre(row), subject, input, needs);
  }
  GivenAxis axis{{binning.column(centre), tilt}};
  for (std::size_t row = 0; is_listed && row < input.rows_in_preview(); ++row) {
    const std::span<const double> bin = std::span(row_centres_).subspan(row * binning.factor, binning.factor);
    axis.row_columns.push_back(binning.column(binning.length(std::reduce(bin.begin(), bin.end()))));
  }
  return axis;
}

}  // namespace sinoflow::methods
