// Dowd and others, Proc. SPIE 3772, 224 (1999), with TomoPy's conventions and grey values. Unlike TomoPy's,
// the grid is always oversampled, so the rim of a slice holds no aliases.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "methods/recon/fourier_backprojector.hpp"
#include "methods/recon/recon_parameters.hpp"
#include "methods/shared_parameters.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class Gridrec : public ReconstructionMethod {
 public:
  void declare(Parameters& parameters) override {
    centre_.declare(parameters);
    parameters.add("algorithm", algorithm_, "Of TomoPy's algorithms, there is gridrec.")
        .required("gridrec")
        .one_of({"gridrec"});
    parameters.add("filter_name", filter_name_,
                   fmt::format("The window on the ramp filter: {}.", listed(gridrec_windows(), "or")));
    parameters.add("filter_par", filter_parameters_,
                   "The window's cutoff and order; for 'custom', the filter itself from frequency 0 on.");
    parameters.add("num_gridx", rows_, "The rows of a slice; null is the detector's width.").at_least(1);
    parameters.add("num_gridy", columns_, "The columns of a slice; null is the detector's width.")
        .at_least(1);
    parameters.add("sinogram_order", sinogram_order_, "The data always comes by angle, row and column.")
        .one_of({false});
    parameters.add_custom("init_recon", "null", Value(), "Gridrec starts from no image.",
                          [](const Value& value) { return value.is_null(); });
    for (const char* name : {"num_iter", "num_block", "ind_block", "reg_par", "reg_data", "accelerated"}) {
      parameters.refuse(name,
                        "It belongs to TomoPy's iterative algorithms, and 'algorithm' must be gridrec.");
    }
    declare_tomopy_threads(parameters);
  }

  void check() const override {
    if (filter_name_ == "custom2d") {
      throw ParameterError("filter_name", "is custom2d, which is not supported",
                           "Use 'custom', which is one filter for all angles.");
    }
    // The length matters to 'custom' alone, which is checked again once it is known.
    check_filter_parameters(0);
  }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    length_ = std::max<std::size_t>(16, std::bit_ceil(shape_.columns));
    check_filter_parameters(length_);
    const LinePadding padding{.length = length_};
    SliceGeometry geometry{.rows = side("num_gridx", rows_), .columns = side("num_gridy", columns_)};
    geometry.axis_row = static_cast<double>(geometry.rows - divide_up(geometry.rows, 2)) - 1;
    geometry.axis_column = static_cast<double>(divide_up(geometry.columns, 2));

    Needs needs = reconstruction_needs(input, padding, geometry, FourierBackprojector::lanes);
    if (window() != filter_name_) {
      needs.warnings.push_back(fmt::format("there is no filter '{}', so shepp is used, as in TomoPy. {}",
                                           filter_name_, suggestion(filter_name_, gridrec_windows())));
    }
    const Backprojection job{input.angles, padding, geometry,
                             gridrec_filter(length_, shape_.angles, window(), filter_parameters_),
                             centre_.resolve(static_cast<double>(shape_.columns) / 2, shape_.columns, needs)};
    const auto shading = [length = length_](double offset) { return gridrec_brightening(length, offset); };
    use(std::make_unique<FourierBackprojector>(FourierRecipe(job, GriddingWindow::narrow, shading)));
    return needs;
  }

 private:
  std::string window() const {
    return std::ranges::count(gridrec_windows(), filter_name_) > 0 ? filter_name_ : "shepp";
  }

  void check_filter_parameters(std::size_t length) const {
    const std::size_t needed = gridrec_parameter_count(length, window());
    if (filter_parameters_.size() < needed) {
      throw ParameterError("filter_par",
                           fmt::format("has {}, but the filter '{}' needs {}",
                                       counted(filter_parameters_.size(), "number"), window(), needed));
    }
    if (needed > 0 && window() != "custom" && filter_parameters_.front() <= 0) {
      throw ParameterError(
          "filter_par",
          fmt::format("starts with {}, but the cutoff must be above 0", filter_parameters_.front()),
          "It is in cycles a pixel, and usually 0.5.");
    }
  }

  std::size_t side(const char* parameter, std::optional<std::size_t> given) const {
    if (given && *given > length_) {
      throw ParameterError(parameter,
                           fmt::format("is {}, but gridrec's slices of {} columns repeat after {}", *given,
                                       shape_.columns, length_),
                           fmt::format("Use at most {}.", length_));
    }
    return given.value_or(shape_.columns);
  }

  RotationCentre centre_;
  std::string algorithm_;
  std::string filter_name_ = "shepp";
  std::vector<double> filter_parameters_{0.5, 8};
  std::optional<std::size_t> rows_;
  std::optional<std::size_t> columns_;
  bool sinogram_order_ = false;
  Shape shape_;
  std::size_t length_ = 0;
};

const Registration<Gridrec> recon({.names = {{"tomopy.recon.algorithm", "recon"}},
                                   .summary = "Reconstruct by gridrec, the fastest of the Fourier methods.",
                                   .sets_auto_axis = Pattern::sinogram,
                                   .is_reconstruction = true,
                                   .file_name_parameter = "algorithm"});

}  // namespace
}  // namespace sinoflow
