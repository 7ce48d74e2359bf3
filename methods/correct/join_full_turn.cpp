// Our own sino_360_to_180. It goes by the angles, and places the axis to a fraction of a pixel.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "methods/centre/overlap.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/stitching.hpp"
#include "methods/reconstruct/full_turn.hpp"
#include "methods/reconstruct/kept_views.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/upright_rows.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// The views of the half turn that starts with the first, in the order of their angles and in the direction
/// of the scan's first step.
std::vector<std::size_t> views_of_first_half_turn(const Angles& angles) {
  using std::numbers::pi;
  const double direction = angles.size() > 1 && angles[1] < angles[0] ? -1 : 1;
  // For an encoder's jitter: a view that nearly repeats the first belongs here, and its opposite does not.
  const double leeway = pi / 2 / static_cast<double>(angles.size());
  const auto phase = [&](std::size_t view) {
    return wrap_angle(direction * (angles[view] - angles[0]) + leeway, 2 * pi);
  };
  std::vector<std::size_t> views{0};
  for (std::size_t view = 1; view < angles.size(); ++view) {
    // A last view that closes the circle would only repeat the first.
    const bool closes_circle = view + 1 == angles.size() && phase(view) < 2 * leeway;
    if (phase(view) < pi && !closes_circle) views.push_back(view);
  }
  std::ranges::stable_sort(views, {}, phase);
  return views;
}

class FullTurnJoiner : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("overlap", overlap_,
             "The columns that both half turns see, with a fraction; a negative number, but no reference, is "
             "a gap. Null follows from the axis that was found, or else is all columns.")
        .in("pixels")
        .referable(Reference{"centering", "overlap"});
    parameters
        .add("side", side_,
             "The edge of the detector that the axis is near. Null follows from the axis that was found, or "
             "else is left.")
        .one_of({"left", "right", Value()})
        .referable(Reference{"centering", "side"});
    left_out_.declare(parameters);
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    expect_projections(input);
    expect_finite_angles(input);
    const std::size_t columns = input.shape.columns;
    const Overlap overlap = resolve_overlap(input);
    // As in HTTomo, a gap widens the output by an even number of columns.
    const std::size_t half_gap =
        static_cast<std::size_t>(std::max(-std::nearbyint(overlap.columns), 0.0)) / 2;
    const std::vector<std::size_t> views = views_of_first_half_turn(input.angles);

    Needs needs{.output = input.as(DType::f32),
                .pattern = Pattern::sinogram,
                .sets_acquisition = true,
                .keeps_quantity = true};
    needs.output.shape = {views.size(), input.shape.rows, 2 * (columns + half_gap)};
    std::vector<double> angles(views.size());
    std::ranges::transform(views, angles.begin(), [&](std::size_t view) { return input.angles[view]; });
    needs.output.angles = std::move(angles);
    needs.output.binning = input.binning.joined();
    needs.output.acquisition.shifts.reset();
    needs.output.acquisition.axis = {.column = static_cast<double>(columns + half_gap) - 0.5};
    if (!turns_fully(input.angles, columns)) needs.objection = objection_to_angles(input);

    const double tilt = input.acquisition.axis ? input.acquisition.axis->tilt : 0;
    // The aligned rows must reach past the axis, to where their gains are 0.
    UprightRows rows(input, {{axis_of(overlap, columns), tilt}}, needs, half_gap + 2);
    rows.centre_between_columns();
    RowAlignment alignment = rows.alignment();
    alignment.gains = rows.offset_axis_gains();
    const ViewInterpolator interpolator(input.angles, left_out_.kept_of(input.shape.angles));
    for (std::size_t line = 0; line < views.size(); ++line)
      alignment.mixes.push_back(interpolator.mix_for(views[line], line));
    aligner_ = std::make_unique<RowAligner>(std::move(alignment));
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<AlignedDeviceSpec>::of({aligner_->alignment()});
  }

  Footprint footprint(std::size_t batch) const override {
    return aligner_->footprint(std::min(batch, slices_sharing_lines));
  }

  void start(Arena& tables, Context& /*context*/) override { aligner_->start(tables); }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += slices_sharing_lines) {
      const Range rows = output.slices.piece(first, slices_sharing_lines);
      Context lent = context;
      aligner_->mix(aligner_->align(input.view<float>(), rows, lent), output.part(rows).view<float>(), lent);
    }
  }

 private:
  Overlap resolve_overlap(const Volume& input) const {
    const std::size_t columns = input.shape.columns;
    const auto width = static_cast<double>(columns);
    const std::optional<RotationAxis>& known = input.acquisition.axis;
    Overlap overlap =
        overlap_of(known ? std::clamp(known->column, -0.5, width - 0.5) : (width - 1) / 2, columns);
    if (side_) overlap.is_right = *side_ == "right";
    if (overlap_) overlap.columns = input.binning.overlap(*overlap_, overlap.is_right);
    if (overlap.columns > -width && overlap.columns <= 2 * width) return overlap;
    throw ParameterError("overlap",
                         fmt::format("is {:g}, which does not fit in {} columns", overlap.columns, columns),
                         "It is twice the distance of the axis from the edge that 'side' names.");
  }

  static Error objection_to_angles(const Volume& input) {
    const double gap = coverage_of(input.angles, 2 * std::numbers::pi, input.shape.columns).widest_gap;
    return Error(
        fmt::format("it needs a full turn, but the angles leave out {:.0f} degrees of one", gap / one_degree),
        "The pipeline 'standard' takes any span. If the scan did turn fully, check the loader's "
        "'rotation_angles'.");
  }

  std::optional<double> overlap_;
  std::optional<std::string> side_;
  LeftOutViews left_out_;
  std::unique_ptr<RowAligner> aligner_;
};

const Registration<FullTurnJoiner> own_sino_360_to_180(
    {.names = {{"sinoflow.methods", "sino_360_to_180"}},
     .summary = "Join a full turn, in any order and about any axis, into a half turn of twice the columns.",
     .sets_auto_axis = Pattern::sinogram,
     .on_arrays = Expects::known_angles});

}  // namespace
}  // namespace sinoflow::methods
