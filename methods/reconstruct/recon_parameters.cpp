#include "methods/reconstruct/recon_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "methods/common/shared_parameters.hpp"

namespace sinoflow::methods {

void RotationCentre::declare(Parameters& parameters) {
  parameters.add("center", column_, "The column of the rotation axis, after the preview; null is the middle.")
      .in("pixels")
      .referable(Reference{"centering", "centre_of_rotation"});
}

double RotationCentre::resolve(double middle, const Volume& input, Needs& needs) const {
  if (!column_) return middle;
  expect_on_detector(*column_, "'center' is", input, needs);
  return input.binning.column(*column_);
}

void expect_on_detector(double axis, std::string_view subject, const Volume& input, Needs& needs) {
  const std::size_t columns = input.binning.detector_columns(input.shape.columns);
  const auto is_seen = [&](double column) {
    return column >= -0.5 && column <= static_cast<double>(columns) - 0.5;
  };
  if (is_seen(axis) || needs.objection) return;
  const double cropped = axis - static_cast<double>(input.origin.column);
  needs.objection.emplace(
      fmt::format("{} {:g}, which is outside the detector's columns 0 to {}", subject, axis, columns - 1),
      is_seen(cropped)
          ? fmt::format(
                "Columns count from the start of the preview, where the full detector's {:g} is {:g}.", axis,
                cropped)
          : "No ray would pass through the middle of the slice. 'sinoflow centre' finds the axis; a full "
            "turn about one beside the detector needs sino_360_to_180 with a negative 'overlap'.");
}

About about_tomobar(const char* name, const char* summary) {
  return {.names = {{"httomolibgpu.recon.algorithm", name}},
          .summary = summary,
          .sets_auto_axis = Pattern::sinogram,
          .is_reconstruction = true};
}

void TomobarParameters::declare(Parameters& parameters) {
  centre.declare(parameters);
  if (release == TomobarRelease::current) {
    mask_radius = 0.95;
    const auto store_pad = [this](const Value& value) {
      const bool is_count = value.is_number() && value.real() == std::floor(value.real());
      if (!is_count && value.kind() != Value::Kind::boolean) return false;
      pads_automatically = !is_count && value.boolean();
      pad = is_count ? static_cast<std::size_t>(value.real()) : 0;
      return true;
    };
    parameters
        .add_custom("detector_pad", "true, false or an integer", false,
                    "Columns that repeat either edge of the detector; true is 31% of its width.", store_pad)
        .in("pixels")
        .at_least(0)
        .at_most(longest_recon_line);
  }
  parameters
      .add("recon_size", size, "The side of a slice, which crops or extends it; null is the detector's.")
      .in("pixels")
      .at_least(1)
      .at_most(longest_recon_line);
  parameters
      .add("recon_mask_radius", mask_radius,
           "Voxels beyond 2 - 1 / this times half of the side become 0; null is no mask.")
      .in("ratio")
      .above(0);
  parameters.add("neglog", minus_log, "Take the negative logarithm first; a value that has none gives 0.");
  declare_gpu_runner(parameters);
}

std::size_t TomobarParameters::padding(std::size_t columns) const {
  if (!pads_automatically) return pad;
  const std::size_t half = columns / 2;
  const std::size_t to_corner =
      static_cast<std::size_t>(std::numbers::sqrt2 * static_cast<double>(half)) - half;
  return to_corner + to_corner / 2;
}

LinePadding TomobarParameters::padded_line(std::size_t columns) const {
  const std::size_t added = padding(columns);
  return {.length = columns + 2 * added, .before = added, .repeats_edges = true, .minus_log = minus_log};
}

double TomobarParameters::axis_column(const Volume& input, Needs& needs) const {
  return centre.resolve(std::floor(static_cast<double>(input.shape.columns) / 2), input, needs);
}

SliceGeometry TomobarParameters::slice(std::size_t columns) const {
  const std::size_t side = size.value_or(columns);
  const double middle = static_cast<double>(side - 1) / 2;
  SliceGeometry geometry{side, side, middle, middle};
  const std::size_t half = side / 2;
  if (mask_radius) geometry.mask_radius = static_cast<double>(half) * std::max(-1.0, 2 - 1 / *mask_radius);
  return geometry;
}

std::pair<IterativeProblem, Needs> TomobarParameters::plan_problem(const Volume& input) const {
  const std::size_t columns = input.shape.columns;
  const LinePadding line = padded_line(columns);
  SliceGeometry result = slice(columns);
  if (line.before > 0) result = {.rows = result.rows, .columns = result.columns};
  const std::size_t side = line.before > 0 ? line.length : result.rows;
  if (result.rows > side) {
    throw ParameterError(
        "recon_size",
        fmt::format("is {}, but with padding the slice is cut from a grid of {}", result.rows, side),
        fmt::format("Use at most {}, or a 'detector_pad' of at least {}.", side,
                    divide_up(result.rows - columns, 2)));
  }

  Needs needs = reconstruction_needs(input, line, result);
  const double axis = static_cast<double>(side - 1) / 2;
  const IterativeProblem problem{.angles = input.angles,
                                 .padding = line,
                                 .centre = axis_column(input, needs),
                                 .grid = {side, side, axis, axis},
                                 .result = result};
  return {problem, needs};
}

void check_padded_length(const Volume& input, const LinePadding& padding) {
  if (padding.length > longest_recon_line) {
    throw Error(fmt::format("lines of {} columns would be padded to {}, but the most is {}",
                            input.shape.columns, padding.length, longest_recon_line),
                "Pad less, or crop the columns with the loader's 'preview'.");
  }
}

void expect_finite_angles(const Volume& input) {
  if (std::ranges::all_of(input.angles, [](double angle) { return std::isfinite(angle); })) return;
  throw Error("not all of the scan's angles are numbers", "Give them in the loader's 'rotation_angles'.");
}

Needs reconstruction_needs(const Volume& input, const LinePadding& padding, const SliceGeometry& geometry) {
  if (input.angles.size() != input.shape.angles) {
    throw Error(fmt::format("the data has {} lines in each sinogram, but the scan has {} angles",
                            input.shape.angles, input.angles.size()),
                "Reconstruct once, and from projections.");
  }
  expect_finite_angles(input);
  check_padded_length(input, padding);
  Needs needs{
      .output = input.as(DType::f32), .pattern = Pattern::sinogram, .takes_logarithm = padding.minus_log};
  needs.output.shape = {geometry.rows, input.shape.rows, geometry.columns};
  needs.output.placement.steps[0] = input.placement.steps[2];
  return needs;
}

}  // namespace sinoflow::methods
