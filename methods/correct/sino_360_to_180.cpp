// Vo, Atwood, Drakopoulos and Connolley, Opt. Express 29, 17849 (2021).
#include <fmt/format.h>

#include <cmath>

#include "methods/centre/half_turn.hpp"
#include "methods/common/old_names.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/stitching.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// Puts the mirror image of the second half turn beside the first.
class HalfTurnJoiner : public JoiningMethod {
 public:
  explicit HalfTurnJoiner(Package package)
      : package_(package), overlap_(package == Package::tomopy ? 0 : 1) {}

  void declare(Parameters& parameters) override {
    if (package_ == Package::tomopy) {
      parameters
          .add("overlap", overlap_, "The columns that both half turns see; the result is that much narrower.")
          .in("pixels")
          .unreferable(
              {"centering", "overlap"},
              "Write the number, or use sino_360_to_180 of httomolibgpu.misc.morph: its width does not "
              "depend on the overlap, and it suits the 'cor' of find_center_360.");
      declare_side(parameters, "rotation").referable();
    } else {
      parameters
          .add("overlap", overlap_,
               "The columns that both half turns see, made even; a negative number, but no reference, is a "
               "gap.")
          .in("pixels")
          .referable(Reference{"centering", "overlap"});
      declare_side(parameters, "side")
          .referable(Reference{"centering", "side"})
          .formerly(
              old_names::side,
              "the stitched data are now padded to twice the columns, so a centre that is given as a number "
              "may need changing");
    }
    declare_package_options(package_, parameters);
  }

  Needs plan(const Volume& input) override {
    expect_projections(input);
    const std::size_t half = input.shape.angles / 2;
    if (half == 0) throw Error("it needs a full turn, but there is one projection", "Widen the preview.");
    spec_ = arrange(std::nearbyint(input.binning.overlap(overlap_, side_ == "right")), input.shape.columns);
    spec_.left = {.width = input.shape.columns};
    spec_.right = {.later_by = half, .width = input.shape.columns, .is_mirrored = true};
    if (side_ == "left") std::swap(spec_.left, spec_.right);

    Needs needs = stitching_needs(input);
    needs.output.shape = {half, input.shape.rows, spec_.columns()};
    needs.output.angles = std::vector(input.angles.begin(), input.angles.begin() + half);
    needs.output.binning = input.binning.joined();
    // Without margins, it starts with the detector's own left edge.
    if (package_ == Package::tomopy && side_ == "right") needs.output.binning.left = input.binning.left;
    needs.pattern = Pattern::sinogram;
    needs.objection = expect_opposite(input, half);
    return needs;
  }

 private:
  /// All but the sides, for an overlap that is a whole number.
  JoinSpec arrange(double overlap, std::size_t columns) const {
    if (package_ == Package::tomopy) {
      if (overlap < 0 || overlap > static_cast<double>(columns))
        throw misfit(columns, fmt::format("Use 0 to {}.", columns));
      return {.overlap = static_cast<std::size_t>(overlap)};
    }
    // The margins make up for the overlap, so the shape is known before it is.
    const double even = 2 * std::ceil(overlap / 2);
    if (std::abs(even) >= static_cast<double>(columns - 1))
      throw misfit(columns, fmt::format("Made even, its magnitude must be below {}.", columns - 1));
    const auto size = static_cast<std::size_t>(std::abs(even));
    return even < 0 ? JoinSpec{.gap = size} : JoinSpec{.overlap = size, .margin = size / 2};
  }

  Parameter& declare_side(Parameters& parameters, const std::string& name) {
    return parameters.add(name, side_, "The edge of the detector that the axis is near.")
        .one_of({"left", "right"});
  }

  ParameterError misfit(std::size_t columns, const std::string& hint) const {
    return {"overlap", fmt::format("is {}, which does not fit in {} columns", overlap_, columns), hint};
  }

  Package package_;
  double overlap_;
  std::string side_ = "left";
};

const Registration<HalfTurnJoiner> sino_360_to_180(
    {.names = {{"httomolibgpu.misc.morph", "sino_360_to_180"}},
     .summary = "Stitch a full turn with the axis near an edge into a half turn of twice the columns.",
     .sets_auto_axis = Pattern::sinogram,
     .on_arrays = Expects::full_turn},
    Package::httomolibgpu);

const Registration<HalfTurnJoiner> tomopy_sino_360_to_180(
    {.names = {{"tomopy.misc.morph", "sino_360_to_180"}},
     .summary = "Stitch a full turn with the axis near an edge into a half turn, without padding.",
     .sets_auto_axis = Pattern::sinogram,
     .on_arrays = Expects::full_turn},
    Package::tomopy);

}  // namespace
}  // namespace sinoflow::methods
