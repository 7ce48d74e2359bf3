// Our own reconstruction. Whatever the algorithm, it gives the true attenuation, with the axis on the voxel
// (size / 2, size / 2).
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/projectors/angle_weights.hpp"
#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/tilted_axis.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

constexpr double half_turn = std::numbers::pi;

/// The angles of a scan, and the place of its axis.
struct TurnCoverage {
  bool turns_fully = false;
  /// Of the axis from the middle of the detector, in columns.
  double offset = 0;
  /// It turns fully, and sees part of the sample from one side only.
  bool is_one_sided = false;
  /// Of the turn if it is one-sided, and else of half a turn.
  AngleCoverage coverage;
};

TurnCoverage turn_coverage_of(const Angles& angles, const UprightRows& rows) {
  const auto width = static_cast<double>(rows.alignment.shape.columns);
  // Two angles count as one if they move the rim of the view by less than a quarter of a pixel.
  const double resolution = 0.5 / width;
  const AngleCoverage turn = cover_circle(angles, 2 * half_turn, resolution);
  const bool turns_fully = turn.widest_gap < std::clamp(3 * turn.mean_gap, 10 * one_degree, 90 * one_degree);
  const double offset = std::abs(rows.centre - (width - 1) / 2);
  // Nearer to the middle, equal weights have the least noise, and the padding stands in for what is lost.
  const bool is_one_sided = turns_fully && offset > width / 32;
  return {turns_fully, offset, is_one_sided,
          is_one_sided ? turn : cover_circle(angles, half_turn, resolution)};
}

/// Over a full turn, the columns near an offset axis are seen from both sides and the others from one. The
/// factors of a column and its mirror image add up to 2, and fall smoothly to 0 at the detector's nearer edge
/// (Wang, Med. Phys. 29, 1634 (2002)).
std::function<float(std::size_t)> offset_axis_gain(const UprightRows& rows) {
  const auto last = static_cast<double>(rows.alignment.shape.columns - 1);
  const double outwards = 2 * rows.centre < last ? 1 : -1;
  // What every row has on both sides of its axis.
  const double overlap =
      std::max(0.5, std::min(rows.centre, last - rows.centre) - 2 * static_cast<double>(rows.margin));
  const double slope = std::clamp(last / 8, 0.5, overlap);
  return [=, centre = rows.centre](std::size_t column) {
    const auto rise = [=](double distance) {
      return smooth_step(static_cast<float>(std::clamp(distance / slope, 0.0, 1.0)));
    };
    const double from_axis = outwards * (static_cast<double>(column) - centre);
    return rise(from_axis + overlap) + rise(from_axis - overlap + slope);
  };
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
        .add(
            "algorithm", algorithm_,
            "fourier is the fastest, and fbp gives nearly the same; sirt and cgls iterate, for few angles or "
            "much noise.")
        .one_of({"fourier", "fbp", "sirt", "cgls"});
    axis_.declare(parameters);
    parameters
        .add("pixel_size", pixel_size_,
             "A pixel's width at the sample. The result is per centimetre with it, and per pixel without.")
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
    parameters.add("iterations", iterations_, "Of sirt or cgls; null is 200 or 20.").in("count").at_least(1);
    parameters.add("nonnegativity", nonnegativity_, "Keep sirt's voxels from becoming negative.");
    parameters
        .add("size", size_, "The side of a slice, which crops or extends it; null is the detector's width.")
        .in("pixels")
        .at_least(1)
        .at_most(longest_recon_line);
    parameters
        .add("mask_radius", mask_radius_,
             "Voxels further from the axis than this share of half of the side become 0; null is no mask.")
        .in("ratio")
        .above(0);
  }

  void check() const override {
    axis_.check();
    if (window_ && iterates()) refuse_unused("filter", "fourier or fbp");
    if (iterations_ && !iterates()) refuse_unused("iterations", "sirt or cgls");
    if (nonnegativity_ && algorithm_ != "sirt") refuse_unused("nonnegativity", "sirt");
  }

  Needs plan(const Volume& input) override {
    Needs needs = reconstruction_needs(input, {.length = input.shape.columns}, slice(input));
    needs.quantity.unit = pixel_size_ ? "1/cm" : "1/pixel";
    const UprightRows rows = axis_.resolve(input, needs);
    const TurnCoverage turns = turn_coverage_of(input.angles, rows);
    warn_of(turns, input.shape.columns, needs);
    return use(iterates() ? plan_iterative(input, rows) : plan_direct(input, rows, turns), needs);
  }

 private:
  bool iterates() const { return algorithm_ == "sirt" || algorithm_ == "cgls"; }

  /// From attenuation per pixel to the result's unit.
  double gain() const { return pixel_size_ ? 1e4 / *pixel_size_ : 1; }

  [[noreturn]] void refuse_unused(const char* parameter, const char* users) const {
    throw ParameterError(parameter, fmt::format("has no meaning with 'algorithm: {}'", algorithm_),
                         fmt::format("Remove it, or choose {}.", users));
  }

  SliceGeometry slice(const Volume& input) const {
    const std::size_t side = size_.value_or(input.shape.columns);
    const std::size_t axis = side / 2;
    SliceGeometry geometry{side, side, static_cast<double>(axis), static_cast<double>(axis)};
    if (mask_radius_) geometry.mask_radius = *mask_radius_ * static_cast<double>(side) / 2;
    return geometry;
  }

  void warn_of(const TurnCoverage& turns, std::size_t columns, Needs& needs) const {
    const auto width = static_cast<double>(columns);
    if (turns.is_one_sided && !size_ && !needs.objection) {
      needs.warnings.push_back(fmt::format(
          "this full turn has its axis off the middle, so 'size: {:.0f}' would show all that it sees",
          width + 2 * turns.offset));
    }
    if (const double wedge = turns.coverage.missing_wedge / one_degree; wedge > 10) {
      needs.warnings.push_back(
          fmt::format("the angles leave out a wedge of {:.0f} degrees, so edges along it are lost", wedge));
    }
  }

  std::unique_ptr<Reconstructor> plan_direct(const Volume& input, UprightRows rows,
                                             const TurnCoverage& turns) const {
    const SliceGeometry geometry = slice(input);
    const LinePadding padding =
        fading_padding(rows.alignment.shape.columns, geometry.rows, turns.turns_fully);
    check_padded_length(input, padding);
    const FilterResponse filter =
        true_filter(padding.length, input.shape.angles, window_.value_or("shepp"), gain());
    Backprojection job{input.angles, padding, geometry, filter, rows.centre, turns.coverage.weights};
    if (algorithm_ == "fbp") job.filter = before_linear_interpolation(filter, padding.length);
    auto direct = algorithm_ == "fbp" ? make_reconstructor(DirectSpec{job})
                                      : make_reconstructor(FourierSpec(job, GriddingWindow::wide));
    // The memory may not depend on the centre, so it is the same for any full turn.
    if (!turns.turns_fully && rows.margin == 0) return direct;
    if (turns.is_one_sided) rows.alignment.gain = offset_axis_gain(rows);
    return with_aligned_rows(rows.alignment, std::move(direct));
  }

  /// These weigh the rays by themselves. Their grid has a rim for what lies outside the view, which would
  /// otherwise pile up at its edge.
  std::unique_ptr<Reconstructor> plan_iterative(const Volume& input, const UprightRows& rows) const {
    const SliceGeometry result = slice(input);
    const std::size_t side = std::max(result.rows, input.shape.columns + input.shape.columns / 4);
    const std::size_t axis = (side - result.rows) / 2 + result.rows / 2;
    const IterativeProblem problem{.angles = input.angles,
                                   .padding = {.length = rows.alignment.shape.columns},
                                   .centre = rows.centre,
                                   .grid = {side, side, static_cast<double>(axis), static_cast<double>(axis)},
                                   .result = result,
                                   .gain = static_cast<float>(gain())};
    IterativeSpec spec{problem, Cgls{.iterations = iterations_.value_or(20)}};
    if (algorithm_ == "sirt")
      spec.solver =
          Sirt{.iterations = iterations_.value_or(200), .step = {.of_voxel = {Clip{nonnegativity_}}}};
    if (rows.margin == 0) return make_reconstructor(spec);
    return with_aligned_rows(rows.alignment, make_reconstructor(spec));
  }

  std::string algorithm_ = "fourier";
  TiltedAxis axis_;
  std::optional<double> pixel_size_;
  std::optional<std::string> window_;
  std::optional<std::size_t> iterations_;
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
