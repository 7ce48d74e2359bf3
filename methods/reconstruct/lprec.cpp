// Andersson, Carlsson and Nikitin, SIAM J. Imaging Sci. 9, 637 (2016). Despite its name, what HTTomo runs is
// a Fourier method.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "methods/common/old_names.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/reconstructor.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class Lprec : public ReconstructionMethod {
 public:
  explicit Lprec(TomobarRelease release)
      : shared_{release},
        window_(release == TomobarRelease::old ? "ramp" : "shepp"),
        cutoff_(release == TomobarRelease::old ? 0.5 : 1) {}

  void declare(Parameters& parameters) override {
    shared_.declare(parameters);
    if (shared_.release == TomobarRelease::old) return;
    parameters.add("filter_type", window_, "The window on the ramp filter.")
        .one_of(Value::List(lprec_windows().begin(), lprec_windows().end()));
    parameters
        .add("filter_freq_cutoff", cutoff_, "A factor on the grey values; 0.3927 gives the true attenuation.")
        .in("ratio")
        .above(0);
    parameters.add("power_of_2_oversampling", pads_to_power_of_2_,
                   "Filter on a power of two from 3 times the width on, instead of on 4 times the width.");
    parameters.add_without_effect("power_of_2_cropping", "The whole filtered line is used.");
    parameters.add_without_effect("min_mem_usage_filter", "The planner fits the method to the budget.");
    parameters.add_without_effect("min_mem_usage_ifft2", "The planner fits the method to the budget.");
  }

  Needs plan(const Volume& input) override {
    const Shape& shape = input.shape;
    const std::size_t length = filter_length(shape.columns);
    const LinePadding padding{.length = length,
                              .before = (length - round_up(shape.columns, 2)) / 2,
                              .repeats_edges = true,
                              .minus_log = shared_.minus_log};
    SliceGeometry geometry = shared_.slice(shape.columns);
    const std::size_t axis = geometry.rows / 2 + shape.columns % 2;
    geometry.axis_row = geometry.axis_column = static_cast<double>(axis);
    if (geometry.rows > length) {
      throw ParameterError(
          "recon_size",
          fmt::format("is {}, but the filtered lines repeat after {} columns", geometry.rows, length),
          "Choose a smaller size, or use FBP3d_tomobar.");
    }

    Needs needs = reconstruction_needs(input, padding, geometry);
    if (shape.columns % 2 == 1) {
      needs.warnings.push_back(fmt::format(
          "with an odd number of columns ({}) the axis is taken half a pixel above 'center', as in HTTomo",
          shape.columns));
    }
    const double centre = shared_.axis_column(input, needs);
    const Backprojection job{input.angles, padding, geometry,
                             lprec_filter(length, shape.angles, window_, cutoff_),
                             centre + (shape.columns % 2 == 1 ? 0.5 : 0)};
    return use(make_reconstructor(FourierSpec(job, GriddingWindow::wide)), needs);
  }

 private:
  std::size_t filter_length(std::size_t columns) const {
    const std::size_t even_width = round_up(columns, 2);
    if (shared_.release == TomobarRelease::old) return 2 * even_width;
    const std::size_t padded = even_width + 2 * shared_.padding(columns);
    return pads_to_power_of_2_ ? std::bit_ceil(std::max(3 * even_width, padded))
                               : std::max(4 * even_width, padded);
  }

  TomobarParameters shared_;
  std::string window_;
  double cutoff_;
  bool pads_to_power_of_2_ = true;
};

const Registration<Lprec> lprec3d(about_tomobar("LPRec3d_tomobar",
                                                "Reconstruct by an accurate Fourier method."),
                                  TomobarRelease::current);

const Registration<Lprec> old_lprec(
    about_tomobar(old_names::lprec3d_tomobar,
                  "LPRec3d_tomobar under its older name, with a plain ramp filter and half of the gain."),
    TomobarRelease::old);

}  // namespace
}  // namespace sinoflow::methods
