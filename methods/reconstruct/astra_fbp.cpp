// Van Aarle and others, Opt. Express 24, 25129 (2016).
#include <fmt/format.h>

#include <bit>

#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/reconstructor.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class AstraFbp : public ReconstructionMethod {
 public:
  void declare(Parameters& parameters) override {
    shared_.declare(parameters);
    parameters
        .add("filter_type", window_.name,
             "The window on the ramp filter; those from none on distort the grey values.")
        .one_of(Value::List(AstraWindow::names().begin(), AstraWindow::names().end()));
    parameters
        .add("filter_parameter", window_.parameter,
             "The shape of tukey, gaussian, blackman or kaiser; null or negative is 0.5, 0.4, 0.16 or 3.")
        .in("ratio")
        .at_most(1000);
    parameters
        .add("filter_d", window_.cutoff,
             "Where shepp-logan, cosine and hann end, as a share of the highest frequency; null is 1.")
        .in("ratio")
        .above(0);
  }

  void check() const override {
    if (window_.name == "gaussian" && window_.parameter == 0.0)
      throw ParameterError("filter_parameter", "is 0, which leaves a gaussian no width", "Use null for 0.4.");
  }

  Needs plan(const Volume& input) override {
    const Shape& shape = input.shape;
    LinePadding padding = shared_.padded_line(shape.columns);
    const std::size_t width = padding.length;
    padding.length = std::bit_ceil(2 * width);
    padding.reach = padding.before;
    SliceGeometry geometry = shared_.slice(shape.columns);
    // HTTomo masks the slice before it turns it upside down.
    geometry.mask_rise = 1 - geometry.rows % 2;

    Needs needs = reconstruction_needs(input, padding, geometry);
    if (window_.parameter.value_or(-1) >= 0 && !window_.usual_parameter())
      needs.warnings.push_back(without_effect("filter_parameter"));
    if (window_.cutoff.value_or(1) != 1 && !window_.reads_cutoff())
      needs.warnings.push_back(without_effect("filter_d"));
    const Backprojection job{input.angles, padding, geometry,
                             astra_filter(padding.length, shape.angles, window_),
                             shared_.axis_column(input, needs)};
    return use(make_reconstructor(DirectSpec{job, width}), needs);
  }

 private:
  std::string without_effect(const char* parameter) const {
    return fmt::format("'{}' has no effect on the filter {}", parameter, window_.name);
  }

  TomobarParameters shared_;
  AstraWindow window_;
};

const Registration<AstraFbp> fbp2d(about_tomobar(
    "FBP2d_astra", "Reconstruct by filtered backprojection with Ram-Lak's kernel, to the true attenuation."));

}  // namespace
}  // namespace sinoflow::methods
