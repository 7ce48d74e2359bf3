// Kazantsev and Wadeson, CT Meeting (2020).
#include "methods/common/old_names.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/reconstructor.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class Fbp : public ReconstructionMethod {
 public:
  explicit Fbp(TomobarRelease release)
      : shared_{release}, cutoff_(release == TomobarRelease::old ? 1.1 : 0.35) {}

  void declare(Parameters& parameters) override {
    shared_.declare(parameters);
    parameters
        .add("filter_freq_cutoff", cutoff_,
             "Larger values smooth and darken: the gain is 1.88 at 0.35, and 1.07 at 1.1.")
        .in("ratio")
        .above(0);
  }

  Needs plan(const Volume& input) override {
    const Shape& shape = input.shape;
    const LinePadding padding = shared_.padded_line(shape.columns);
    const SliceGeometry geometry = shared_.slice(shape.columns);

    Needs needs = reconstruction_needs(input, padding, geometry);
    const Backprojection job{input.angles, padding, geometry,
                             tomobar_filter(padding.length, shape.angles, cutoff_),
                             shared_.axis_column(input, needs)};
    return use(make_reconstructor(DirectSpec{job}), needs);
  }

 private:
  TomobarParameters shared_;
  double cutoff_;
};

const Registration<Fbp> fbp3d(
    about_tomobar("FBP3d_tomobar", "Reconstruct by filtered backprojection with linear interpolation."),
    TomobarRelease::current);

const Registration<Fbp> old_fbp(
    about_tomobar(old_names::fbp3d_tomobar, "FBP3d_tomobar under its older name, with the defaults of 2024."),
    TomobarRelease::old);

}  // namespace
}  // namespace sinoflow::methods
