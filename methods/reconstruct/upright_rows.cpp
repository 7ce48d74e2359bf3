#include "methods/reconstruct/upright_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sinoflow::methods {
namespace {

constexpr const char* ignoring_translations = "the loader's 'ignore_recorded: [translations]'";

double furthest_shift(const std::vector<double>* shifts) {
  double furthest = 0;
  for (std::size_t view = 0; shifts != nullptr && view < shifts->size(); ++view)
    furthest = std::max(furthest, std::abs((*shifts)[view]));
  return furthest;
}

std::optional<Error> objection_to_recorded_moves(const Volume& input) {
  const Acquisition& acquisition = input.acquisition;
  if (!acquisition.translation_fault.empty())
    return std::make_optional<Error>(
        acquisition.translation_fault,
        fmt::format("If the sample did not move, use {}.", ignoring_translations));
  if (std::abs(acquisition.travel) >= 1) {
    return std::make_optional<Error>(
        fmt::format("this is a helical scan: it records a translation of {:.3g} rows along the axis",
                    std::abs(acquisition.travel)),
        fmt::format("A helical scan cannot be reconstructed yet. If the sample did not move, use {}.",
                    ignoring_translations));
  }
  if (!acquisition.shifts) return std::nullopt;
  const bool has_other_views = acquisition.shifts->size() != input.shape.angles;
  if (has_other_views || !acquisition.pixel_size) {
    return std::make_optional<Error>(
        fmt::format("the scan records a sideways shift for each view, but an earlier step has changed {}, so "
                    "the shifts no longer apply",
                    has_other_views ? "the number of views" : "the size of the projections"),
        fmt::format("Remove that step; sino_360_to_180 of sinoflow.methods undoes the shifts itself. If the "
                    "sample did not move, use {}.",
                    ignoring_translations));
  }
  const auto is_within_view = [&](double shift) {
    return std::abs(shift) <= static_cast<double>(input.shape.columns);
  };
  if (std::ranges::all_of(*acquisition.shifts, is_within_view)) return std::nullopt;
  return std::make_optional<Error>(
      fmt::format("the scan records a sideways shift of {:g} columns, but the detector has {}",
                  furthest_shift(acquisition.shifts.get()), input.shape.columns),
      fmt::format("Check the units of the translation and of the pixel size, or use {}.",
                  ignoring_translations));
}

}  // namespace

UprightRows::UprightRows(const Volume& input, const GivenAxis& axis, Needs& needs, std::size_t spare)
    : input_(input), axis_(axis), spare_(spare) {
  if (const std::optional<Error> objection = objection_to_recorded_moves(input)) {
    if (!needs.objection) needs.objection = objection;
  } else if (furthest_shift(input.acquisition.shifts.get()) > 0) {
    shifts_ = input.acquisition.shifts;
    needs.recorded_values.emplace_back("shifts");
  }
  axis_.column = within_reach(axis_.column);

  const auto last = static_cast<double>(input.shape.columns - 1);
  const std::size_t middle = input.rows_in_preview() / 2;
  const auto half_height = static_cast<double>(middle);
  const double slope = std::abs(std::tan(axis.tilt * one_degree));
  const double shift = furthest_shift(shifts_.get());
  double sideways = slope * half_height;
  for (const double column : axis.row_columns) sideways = std::max(sideways, std::abs(column - axis.column));

  if (rotates()) {
    // The halo may not depend on the given column. So the pivot stays near a known axis, which moves the
    // slices along the axis if the two are far apart, and changes nothing else.
    const std::optional<RotationAxis>& known = input.acquisition.axis;
    const double lowest = known ? std::clamp(known->column - 1 / slope, 0.0, last) : 0;
    const double highest = known ? std::clamp(known->column + 1 / slope, 0.0, last) : last;
    pivot_ = std::clamp(axis.column, lowest, highest);
    const double stretch = 1 / std::cos(axis.tilt * one_degree) - 1;
    const double upwards = slope * (std::max(highest, last - lowest) + shift) + stretch * half_height;
    needs.halo.sinogram = static_cast<std::size_t>(std::ceil(upwards)) + taps_across_rows / 2;
    sideways += stretch * (last + 1);
  }
  reach_ = static_cast<std::size_t>(std::ceil(sideways + shift));
  centre_ = axis_.column + static_cast<double>(margin());
}

void UprightRows::centre_between_columns() { centre_ = std::floor(centre_) + 0.5; }

bool UprightRows::rotates() const { return axis_.tilt != 0 && !(input_.excerpt && input_.excerpt->repeats); }

RowPlaces UprightRows::places_of(std::size_t row_in_preview) const {
  if (!axis_.row_columns.empty()) return {.columns = {axis_.row_columns[row_in_preview] - centre_}};
  const std::size_t middle = input_.rows_in_preview() / 2;
  const double below = static_cast<double>(row_in_preview) - static_cast<double>(middle);
  if (!rotates()) return {.columns = {axis_.column_at(below) - centre_}};

  const double sine = std::sin(axis_.tilt * one_degree);
  const double cosine = std::cos(axis_.tilt * one_degree);
  const double along_axis = below + (pivot_ - axis_.column) * sine;
  return {.rows = {static_cast<double>(middle) + (below + pivot_ * sine) / cosine, -sine / cosine},
          .columns = {axis_.column + along_axis * sine - centre_ * cosine, cosine - 1}};
}

RowAlignment UprightRows::alignment() const {
  RowAlignment alignment{.shape = {input_.shape.angles, input_.shape.rows, columns()},
                         .centre = centre_,
                         .detector_columns = input_.shape.columns,
                         .first_row = input_.row_in_preview(0),

                         .shifts = shifts_,
                         .gains = std::vector<float>(columns(), 1)};
  for (std::size_t row = 0; row < input_.shape.rows; ++row)
    alignment.places.push_back(places_of(input_.row_in_preview(row)));
  return alignment;
}

std::vector<float> UprightRows::offset_axis_gains() const {
  const auto last = static_cast<double>(input_.shape.columns - 1);
  const double outwards = 2 * axis_.column < last ? 1 : -1;
  // What every row and view has on both sides of its axis.
  const double overlap =
      std::max(0.5, std::min(axis_.column, last - axis_.column) - static_cast<double>(reach_));
  const double slope = std::clamp(last / 8, 0.5, overlap);
  const auto rise = [=](double distance) {
    return smooth_step(static_cast<float>(std::clamp(distance / slope, 0.0, 1.0)));
  };
  std::vector<float> gains(columns());
  for (std::size_t column = 0; column < gains.size(); ++column) {
    const double from_axis = outwards * (static_cast<double>(column) - centre_);
    gains[column] = rise(from_axis + overlap) + rise(from_axis - overlap + slope);
  }
  return gains;
}

}  // namespace sinoflow::methods
