// Kazantsev and Wadeson, CT Meeting (2020).
#include "methods/reconstruct/direct_backprojector.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

using Release = TomobarParameters::Release;

class Fbp : public ReconstructionMethod {
 public:
  explicit Fbp(Release release) : release_(release), cutoff_(release == Release::old ? 1.1 : 0.35) {}

  void declare(Parameters& parameters) override {
    shared_.declare(parameters, release_);
    parameters
        .add("filter_freq_cutoff", cutoff_,
             "Larger values smooth and darken: the gain is 1.88 at 0.35, and 1.07 at 1.1.")
        .in("ratio")
        .above(0);
  }

  Needs plan(const Volume& input) override {
    const Shape& shape = input.shape;
    const std::size_t pad = shared_.padding(shape.columns);
    const LinePadding padding{.length = shape.columns + 2 * pad,
                              .before = pad,
                              .repeats_edges = true,
                              .minus_log = shared_.minus_log};
    SliceGeometry geometry = shared_.slice(shape.columns);
    geometry.axis_row = geometry.axis_column = static_cast<double>(geometry.rows - 1) / 2;

    Needs needs = reconstruction_needs(input, padding, geometry, DirectBackprojector::lanes());
    const std::size_t middle = shape.columns / 2;
    const Backprojection job{input.angles, padding, geometry,
                             tomobar_filter(padding.length, shape.angles, cutoff_),
                             shared_.centre.resolve(static_cast<double>(middle), input, needs)};
    use(std::make_unique<DirectBackprojector>(DirectRecipe{job}));
    return needs;
  }

 private:
  Release release_;
  TomobarParameters shared_;
  double cutoff_;
};

const Registration<Fbp> fbp3d(
    about_tomobar("FBP3d_tomobar", "Reconstruct by filtered backprojection with linear interpolation."),
    Release::current);

const Registration<Fbp> old_fbp(
    about_tomobar("FBP", "FBP3d_tomobar under its older name, with the defaults of 2024."), Release::old);

}  // namespace
}  // namespace sinoflow
