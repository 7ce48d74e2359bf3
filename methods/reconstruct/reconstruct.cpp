// Our own reconstruction. Whatever the algorithm, it gives the true attenuation, with the axis on the voxel
// (size / 2, size / 2).
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/projectors/special_functions.hpp"
#include "methods/reconstruct/full_turn.hpp"
#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/kept_views.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/slice_region.hpp"
#include "methods/reconstruct/tilted_axis.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

constexpr double half_turn = std::numbers::pi;

/// The angles of a scan, and the place of its axis.
struct TurnCoverage {
  TurnCoverage(const Volume& input, double axis, std::vector<std::size_t> kept_views)
      : is_full(turns_fully(input.angles, input.shape.columns)),
        is_one_sided(is_full && is_offset(axis, input.shape.columns)),
        kept(std::move(kept_views)) {
    std::vector<double> angles(kept.size());
    std::ranges::transform(kept, angles.begin(), [&](std::size_t view) { return input.angles[view]; });
    coverage = coverage_of(angles, is_one_sided ? 2 * half_turn : half_turn, input.shape.columns);
  }

  /// For each of all `views`, with a mean of 1. Those that are left out have 0.
  std::vector<float> weights(std::size_t views) const {
    const float scale = static_cast<float>(views) / static_cast<float>(kept.size());
    std::vector<float> all(views);
    for (std::size_t n = 0; n < kept.size(); ++n) all[kept[n]] = scale * coverage.weights[n];
    return all;
  }

  /// With the views that are left out.
  bool is_full;
  /// It turns fully, and sees part of the sample from one side only.
  bool is_one_sided;
  std::vector<std::size_t> kept;
  /// Of the kept views: of the turn if it is one-sided, and else of half a turn.
  AngleCoverage coverage;
};

/// What makes each line that is left out of a full turn.
std::vector<LineMix> replacements(const Angles& angles, const std::vector<std::size_t>& kept) {
  const ViewInterpolator interpolator(angles, kept);
  std::vector<LineMix> mixes;
  for (std::size_t view = 0; view < angles.size(); ++view) {
    if (!std::ranges::binary_search(kept, view)) mixes.push_back(interpolator.mix_for(view, view));
  }
  return mixes;
}

/// As much of the view as a grid of `side` voxels holds.
FieldOfView field_of_view(const UprightRows& rows, bool is_one_sided, std::size_t side) {
  const double to_left = rows.centre() + 0.5 - static_cast<double>(rows.margin());
  const double to_right = static_cast<double>(rows.columns() - 2 * rows.margin()) - to_left;
  const double half_side = static_cast<double>(side) / 2;
  const double nearer = std::min(to_left, to_right);
  const double farther = std::max(to_left, to_right);
  // A trial of a sweep may have its axis beside the detector.
  if (nearer < 0) return {};
  // An edge that is much nearer to the axis than the other says little of what lies beyond the grid.
  const bool has_both = !is_one_sided && nearer > 0.7 * farther;
  const double radius = std::min(has_both ? nearer : farther, half_side);
  const auto column_at = [&](double offset) {
    return static_cast<std::size_t>(
        std::clamp(std::round(rows.centre() + offset), 0.0, static_cast<double>(rows.columns() - 1)));
  };
  // A uniform sample of this share of the grid comes out the flattest.
  constexpr double kept_share = 0.96;
  return {.radius = radius,
          .first = column_at(0.5 - radius),
          .last = column_at(radius - 0.5),
          .has_left = has_both || to_left > to_right,
          .has_right = has_both || to_left <= to_right,
          .kept_radius = std::max(kept_share * half_side, radius)};
}

/// A sample that is wider than the view does not end at its edges, so they fade out over half of its width.
/// The length keeps the detector's columns from wrapping round onto the slice.
LinePadding fading_padding(std::size_t columns, std::size_t side, bool axis_may_be_offset) {
  const std::size_t least = std::max(columns, side) + (axis_may_be_offset ? 2 * columns : 3 * columns / 2);
  const std::size_t length = 4 * fast_fft_length(divide_up(std::min(least, 2 * longest_recon_line), 4));
  return {.length = length,
          .before = (length - std::min(columns, length)) / 2,
          .repeats_edges = true,
          .reach = columns / 2,
          .fades = true};
}

class Reconstruct : public ReconstructionMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("algorithm", algorithm_,
             "fourier is the fastest, and fbp gives nearly the same. The others iterate, for few angles or "
             "much noise: tv removes noise and streaks and keeps edges, and sirt and cgls only fit the data.")
        .one_of({"fourier", "fbp", "tv", "sirt", "cgls"});
    axis_.declare(parameters);
    left_out_.declare(parameters);
    const auto store_pixel_size = [this](const Value& value) {
      takes_recorded_pixel_ = value.is_word("auto");
      pixel_size_ = value.number();
      return takes_recorded_pixel_ || value.is_null() || std::isfinite(pixel_size_.value_or(NAN));
    };
    parameters
        .add_custom(
            "pixel_size", "a number, auto or null", Value(),
            "The width of the detector's pixel at the sample; auto is the recorded one. The result is per "
            "centimetre with it, and per voxel without.",
            store_pixel_size)
        .in("micrometres")
        .at_least(1e-6)
        .at_most(1e6);
    Value::List windows(true_windows().begin(), true_windows().end());
    windows.emplace_back();
    parameters
        .add(
            "filter", window_,
            "For fourier and fbp, the window on the ramp, from the sharpest to the smoothest; null is shepp.")
        .one_of(std::move(windows));
    parameters.add("iterations", iterations_, "Of tv, sirt or cgls; null is 10, 200 or 20.")
        .in("count")
        .at_least(1);
    parameters
        .add("strength", strength_,
             "For tv, a factor on the smoothing that suits each sinogram's noise; null is 1.")
        .in("ratio")
        .at_least(1e-3)
        .at_most(1e3);
    parameters.add("nonnegativity", nonnegativity_, "Keep the voxels of tv or sirt from becoming negative.");
    parameters
        .add("size", size_,
             "The side of a slice, which crops or extends it; null is the detector's width, or all that an "
             "offset full turn sees about the axis that was found.")
        .in("pixels")
        .at_least(1)
        .at_most(longest_recon_line);
    parameters
        .add("mask_radius", mask_radius_,
             "Voxels further from the axis than this share of half of the side become 0; null is no mask.")
        .in("ratio")
        .above(0);
    region_.declare(parameters);
    parameters
        .add("rotation", rotation_,
             "Turns the slice anticlockwise about the axis, before the region is cut out.")
        .in("degrees")
        .at_least(-360)
        .at_most(360);
  }

  void check() const override {
    axis_.check();
    if (window_ && iterates()) refuse_unused("filter", "fourier or fbp");
    if (iterations_ && !iterates()) refuse_unused("iterations", "tv, sirt or cgls");
    if (strength_ && algorithm_ != "tv") refuse_unused("strength", "tv");
    if (nonnegativity_ && algorithm_ != "sirt" && algorithm_ != "tv")
      refuse_unused("nonnegativity", "tv or sirt");
  }

  Needs plan(const Volume& input) override {
    expect_finite_angles(input);
    Needs needs = reconstruction_needs(input, {.length = input.shape.columns}, slice(input));
    choose_unit(input, needs);
    const GivenAxis axis = axis_.resolve(input, needs);
    const UprightRows rows(input, axis, needs);
    const TurnCoverage turns(input, axis.column, left_out_.kept_of(input.shape.angles));
    warn_of(input, axis, turns, needs);
    return use(iterates() ? plan_iterative(input, rows, turns) : plan_direct(input, rows, turns), needs);
  }

 private:
  bool iterates() const { return algorithm_ != "fourier" && algorithm_ != "fbp"; }

  void choose_unit(const Volume& input, Needs& needs) {
    Placement& placement = needs.output.placement;
    if (takes_recorded_pixel_ && !placement.pixel_size) {
      throw ParameterError("pixel_size",
                           "is auto, but the scan does not record the size of a pixel at the sample",
                           "Give it in micrometres.");
    }
    if (takes_recorded_pixel_) needs.recorded_values.emplace_back("pixel_size");
    // Where an earlier step has resampled, the given size is that of its pixels.
    if (pixel_size_) placement.pixel_size = input.binning.detector_length(*pixel_size_) / placement.steps[2];
    const bool is_per_length = pixel_size_ || takes_recorded_pixel_;
    needs.quantity.unit = is_per_length ? "1/cm" : "1/pixel";
    gain_ = is_per_length ? 1e4 / placement.voxel_size(2) : 1;
  }

  /// As the turned slice sees them.
  Angles turned(const Angles& angles) const {
    if (rotation_ == 0) return angles;
    std::vector<double> radians = angles;
    for (double& angle : radians) angle += rotation_ * one_degree;
    return radians;
  }

  [[noreturn]] void refuse_unused(const char* parameter, const char* users) const {
    throw ParameterError(parameter, fmt::format("has no meaning with 'algorithm: {}'", algorithm_),
                         fmt::format("Remove it, or choose {}.", users));
  }

  /// Of an offset full turn. It goes by the axis that is known while planning, which `center` is not.
  static std::optional<std::size_t> side_seen(const Volume& input) {
    const std::optional<RotationAxis>& known = input.acquisition.axis;
    return known ? size_for_offset_axis(input.angles, input.shape.columns, known->column) : std::nullopt;
  }

  SliceGeometry slice(const Volume& input) const {
    const std::size_t side = size_.value_or(side_seen(input).value_or(input.shape.columns));
    const std::size_t axis = side / 2;
    SliceGeometry geometry{side, side, static_cast<double>(axis), static_cast<double>(axis)};
    if (mask_radius_) geometry.mask_radius = *mask_radius_ * static_cast<double>(side) / 2;
    return region_.of(geometry);
  }

  void warn_of(const Volume& input, const GivenAxis& axis, const TurnCoverage& turns, Needs& needs) const {
    const std::optional<std::size_t> side =
        size_for_offset_axis(input.angles, input.shape.columns, axis.column);
    if (side && !size_ && !side_seen(input) && !needs.objection) {
      needs.warnings.push_back(fmt::format(
          "this full turn has its axis off the middle, so 'size: {}' would show all that it sees", *side));
    }
    if (const double wedge = turns.coverage.missing_wedge / one_degree; wedge > 10) {
      needs.warnings.push_back(
          fmt::format("the angles leave out a wedge of {:.0f} degrees, so edges along it are lost", wedge));
    }
  }

  std::unique_ptr<Reconstructor> plan_direct(const Volume& input, UprightRows rows,
                                             const TurnCoverage& turns) const {
    const SliceGeometry geometry = slice(input);
    const LinePadding padding = fading_padding(rows.columns(), geometry.whole_rows, turns.is_full);
    check_padded_length(input, padding);
    // With an offset axis, a line's opposite stands in for only a part of it, so weights would not do.
    const bool replaces_lines = turns.is_one_sided && turns.kept.size() < input.shape.angles;
    if (replaces_lines) rows.centre_between_columns();
    const FilterResponse filter =
        true_filter(padding.length, input.shape.angles, window_.value_or("shepp"), gain_);
    Backprojection job{turned(input.angles),
                       padding,
                       geometry,
                       filter,
                       rows.centre(),
                       replaces_lines ? coverage_of(input.angles, 2 * half_turn, input.shape.columns).weights
                                      : turns.weights(input.shape.angles)};
    if (algorithm_ == "fbp") job.filter = before_linear_interpolation(filter, padding.length);
    auto direct = algorithm_ == "fbp" ? make_reconstructor(DirectSpec{job})
                                      : make_reconstructor(FourierSpec(job, GriddingWindow::wide));
    // The memory may not depend on the centre, so it is the same for any full turn.
    if (!turns.is_full && !rows.moves_anything()) return direct;
    RowAlignment alignment = rows.alignment();
    if (turns.is_one_sided) alignment.gains = rows.offset_axis_gains();
    if (replaces_lines) alignment.mixes = replacements(input.angles, turns.kept);
    return with_aligned_rows(std::move(alignment), std::move(direct));
  }

  /// These need no weights for the angles. Their grid has a rim for what lies just outside the view.
  std::unique_ptr<Reconstructor> plan_iterative(const Volume& input, const UprightRows& rows,
                                                const TurnCoverage& turns) const {
    const SliceGeometry result = slice(input);
    const std::size_t columns = input.shape.columns;
    const std::size_t side =
        std::max({result.whole_rows, columns + columns / 4, side_seen(input).value_or(0)});
    const std::size_t axis = (side - result.whole_rows) / 2 + result.whole_rows / 2;
    const FieldOfView view = field_of_view(rows, turns.is_one_sided, side);
    IterativeProblem problem{.angles = turned(input.angles),
                             .order = turns.kept,
                             .padding = {.length = rows.columns()},
                             .centre = rows.centre(),
                             .grid = {side, side, static_cast<double>(axis), static_cast<double>(axis)},
                             .result = result,
                             .gain = static_cast<float>(gain_),
                             .view = view};
    if (turns.is_one_sided) {
      // Without these, the band that is seen twice would converge first, and its edge show as a ring.
      problem.ray_weights = rows.offset_axis_gains();
      for (std::size_t column = 0; column < rows.columns(); ++column) {
        if (column < view.first || column > view.last) problem.ray_weights[column] = 0;
      }
    }
    // Without a penalty, noise comes in later where the projectors blur as linear interpolation does.
    problem.fourier = fourier_projectors(problem, [is_sharp = algorithm_ == "tv"](double frequency) {
      return is_sharp ? 1 : std::pow(sinc(frequency), 2);
    });
    check_padded_length(input, problem.fourier->padding);
    IterativeSpec spec{problem, Cgls{.iterations = iterations_.value_or(20)}};
    if (algorithm_ == "tv")
      spec.solver = VariationSolver{iterations_.value_or(10), strength_.value_or(1), nonnegativity_};
    if (algorithm_ == "sirt") {
      const float least_rays = static_cast<float>(turns.kept.size()) / 20;
      spec.solver = Sirt{.iterations = iterations_.value_or(200),
                         .step = {.of_voxel = {Clip{nonnegativity_}, least_rays}}};
    }
    if (!rows.moves_anything()) return make_reconstructor(spec);
    return with_aligned_rows(rows.alignment(), make_reconstructor(spec));
  }

  std::string algorithm_ = "fourier";
  TiltedAxis axis_;
  LeftOutViews left_out_;
  std::optional<double> pixel_size_;
  bool takes_recorded_pixel_ = false;
  /// From attenuation per voxel to the result's unit.
  double gain_ = 1;
  SliceRegion region_;
  double rotation_ = 0;
  std::optional<std::string> window_;
  std::optional<std::size_t> iterations_;
  std::optional<double> strength_;
  bool nonnegativity_ = false;
  std::optional<std::size_t> size_;
  std::optional<double> mask_radius_ = 1;
};

const Registration<Reconstruct> reconstruct(
    {.names = {{"sinoflow.methods", "reconstruct"}},
     .summary =
         "Reconstruct the true attenuation, from any angles, about an axis that may be offset or tilted.",
     .sets_auto_axis = Pattern::sinogram,
     .is_reconstruction = true});

}  // namespace
}  // namespace sinoflow::methods
