// Gürsoy and others, J. Synchrotron Rad. 21, 1188 (2014).
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernels/projectors/ramp_filters.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// TomoPy's algorithms that we lack, each with the nearest that we have.
constexpr std::pair<const char*, const char*> missing_algorithms[] = {
    {"art", "bart with a large 'num_block'"},
    {"grad", "CGLS3d_tomobar"},
    {"tikh", "CGLS3d_tomobar"},
    {"tv", "FISTA3d_tomobar"},
    {"pml_hybrid", "mlem, or OSEM3d_tomobar for a penalty"},
    {"pml_quad", "mlem, or OSEM3d_tomobar for a penalty"},
    {"ospml_hybrid", "osem, or OSEM3d_tomobar for a penalty"},
    {"ospml_quad", "osem, or OSEM3d_tomobar for a penalty"}};

class TomopyRecon : public ReconstructionMethod {
 public:
  void declare(Parameters& parameters) override {
    centre_.declare(parameters);
    Parameter& algorithm = parameters
                               .add("algorithm", algorithm_,
                                    "gridrec is a Fourier method; fbp does not filter; bart and osem are "
                                    "sirt and mlem on subsets.")
                               .required("gridrec")
                               .one_of({"gridrec", "fbp", "sirt", "bart", "mlem", "osem"});
    for (const auto& [name, nearest_one] : missing_algorithms) {
      algorithm.but_not(name, fmt::format("The nearest is {}.", nearest_one));
    }
    parameters.add("filter_name", filter_name_,
                   fmt::format("gridrec's window on the ramp filter: {}; null is shepp.",
                               listed(gridrec_windows(), "or")));
    parameters
        .add("filter_par", filter_parameters_,
             "The window's cutoff and order, or for 'custom' the filter from frequency 0 on; null is [0.5, "
             "8].")
        .in("cycles per pixel, for the cutoff");
    parameters.add("num_gridx", rows_, "The rows of a slice; null is the detector's width.")
        .in("pixels")
        .at_least(1)
        .at_most(longest_recon_line);
    parameters.add("num_gridy", columns_, "The columns of a slice; null is the detector's width.")
        .in("pixels")
        .at_least(1)
        .at_most(longest_recon_line);
    parameters.add("num_iter", iterations_, "The iterations of sirt, bart, mlem and osem; null is 1.")
        .in("count")
        .at_least(1);
    parameters
        .add("num_block", subsets_, "The subsets of bart and osem, which are runs of 'ind_block'; null is 1.")
        .in("count")
        .at_least(1);
    parameters
        .add("ind_block", order_,
             "The order in which bart and osem take the projections; null is 0, 1, 2 and so on.")
        .in("projections");
    parameters.add("sinogram_order", sinogram_order_, "The data always comes by angle, row and column.")
        .one_of({false});
    parameters.add_custom("init_recon", "null", Value(), "No algorithm starts from a given image.",
                          [](const Value& value) { return value.is_null(); });
    parameters.add("accelerated", is_accelerated_, "TomoPy's other projector for sirt and mlem.")
        .one_of({false})
        .but_not(true, "Leave it out: --device chooses a GPU.");
    for (const char* name : {"reg_par", "reg_data"}) {
      parameters.refuse(name, "None of the algorithms here has a penalty. FISTA3d_tomobar has.");
    }
    declare_tomopy_threads(parameters);
  }

  void check() const override {
    only_for({"gridrec", "fbp"}, "filter_name", filter_name_.has_value());
    only_for({"gridrec", "fbp"}, "filter_par", filter_parameters_.has_value());
    only_for({"sirt", "bart", "mlem", "osem"}, "num_iter", iterations_.has_value());
    only_for({"bart", "osem"}, "num_block", subsets_.has_value());
    only_for({"bart", "osem"}, "ind_block", order_.has_value());
    if (algorithm_ != "gridrec") return;
    if (filter_name_ == "custom2d") {
      throw ParameterError("filter_name", "is custom2d, which is not supported",
                           "Use 'custom', which is one filter for all angles.");
    }
    // The length matters to 'custom' alone, which is checked again once it is known.
    check_filter_parameters(0);
  }

  Needs plan(const Volume& input) override {
    const SliceGeometry size{.rows = rows_.value_or(input.shape.columns),
                             .columns = columns_.value_or(input.shape.columns)};
    return algorithm_ == "gridrec" ? plan_gridrec(input, size) : plan_solver(input, size);
  }

 private:
  void only_for(const std::vector<std::string>& algorithms, const char* parameter, bool is_given) const {
    if (!is_given || std::ranges::count(algorithms, algorithm_) > 0) return;
    throw ParameterError(parameter, fmt::format("is not a parameter of {}", algorithm_),
                         fmt::format("Leave it out, or make 'algorithm' {}.", listed(algorithms, "or")));
  }

  std::string window() const {
    return filter_name_ && std::ranges::count(gridrec_windows(), *filter_name_) > 0 ? *filter_name_ : "shepp";
  }
  std::vector<double> filter_parameters() const { return filter_parameters_.value_or(std::vector{0.5, 8.0}); }

  void check_filter_parameters(std::size_t length) const {
    const std::vector<double> given = filter_parameters();
    const std::size_t needed = gridrec_parameter_count(length, window());
    if (given.size() < needed) {
      throw ParameterError("filter_par", fmt::format("has {}, but the filter '{}' needs {}",
                                                     counted(given.size(), "number"), window(), needed));
    }
    if (needed > 0 && window() != "custom" && given.front() <= 0) {
      throw ParameterError("filter_par",
                           fmt::format("starts with {}, but the cutoff must be above 0", given.front()),
                           "It is in cycles a pixel, and usually 0.5.");
    }
  }

  /// Dowd and others, Proc. SPIE 3772, 224 (1999), with TomoPy's conventions and grey values. Unlike
  /// TomoPy's, the grid is always oversampled, so the rim of a slice holds no aliases.
  Needs plan_gridrec(const Volume& input, SliceGeometry size) {
    const Shape& shape = input.shape;
    const std::size_t length = std::max<std::size_t>(16, std::bit_ceil(shape.columns));
    check_filter_parameters(length);
    for (const auto& [parameter, side] : {std::pair{"num_gridx", size.rows}, {"num_gridy", size.columns}}) {
      if (side <= length) continue;
      throw ParameterError(parameter,
                           fmt::format("is {}, but gridrec's slices of {} columns repeat after {}", side,
                                       shape.columns, length),
                           fmt::format("Use at most {}.", length));
    }
    const LinePadding padding{.length = length};
    size.axis_row = static_cast<double>(size.rows - divide_up(size.rows, 2)) - 1;
    size.axis_column = static_cast<double>(divide_up(size.columns, 2));

    Needs needs = reconstruction_needs(input, padding, size);
    if (filter_name_ && window() != *filter_name_) {
      needs.warnings.push_back(fmt::format("there is no filter '{}', so shepp is used, as in TomoPy. {}",
                                           *filter_name_, suggestion(*filter_name_, gridrec_windows())));
    }
    const Backprojection job{input.angles, padding, size,
                             gridrec_filter(length, shape.angles, window(), filter_parameters()),
                             centre_.resolve(static_cast<double>(shape.columns) / 2, input, needs)};
    const auto shading = [length](double offset) { return gridrec_brightening(length, offset); };
    return use(make_reconstructor(FourierSpec(job, GriddingWindow::narrow, shading)), needs);
  }

  std::vector<std::size_t> order_of(std::size_t projections) const {
    if (!order_) return {};
    if (order_->size() != projections) {
      throw ParameterError("ind_block",
                           fmt::format("has {}, but the scan has {}", counted(order_->size(), "number"),
                                       counted(projections, "projection")));
    }
    if (const std::size_t last = std::ranges::max(*order_); last >= projections) {
      throw ParameterError("ind_block",
                           fmt::format("holds {}, but the projections are 0 to {}", last, projections - 1));
    }
    return *order_;
  }

  Needs plan_solver(const Volume& input, SliceGeometry grid) {
    const Shape& shape = input.shape;
    const LinePadding padding{.length = shape.columns};
    grid.axis_row = static_cast<double>(grid.rows - 1) / 2;
    grid.axis_column = static_cast<double>(grid.columns - 1) / 2;
    Needs needs = reconstruction_needs(input, padding, grid);
    // These algorithms count from the edge of the first column.
    const double centre = centre_.resolve(static_cast<double>(shape.columns) / 2, input, needs) - 0.5;
    const IterativeProblem problem{.angles = input.angles,
                                   .order = order_of(shape.angles),
                                   .padding = padding,
                                   .centre = centre,
                                   .grid = grid,
                                   .result = grid};

    constexpr float start = 1e-6F;
    if (algorithm_ == "fbp") {
      needs.warnings.emplace_back(
          "as in TomoPy, fbp neither filters nor scales, so the slices are blurred; gridrec and FBP2d_astra "
          "filter");
      return use(make_reconstructor(IterativeSpec{problem, PlainBackprojection{start}}), needs);
    }
    const std::size_t iterations = iterations_.value_or(1);
    // Empty subsets would change nothing.
    const std::size_t subsets = std::min(subsets_.value_or(1), shape.angles);
    if (algorithm_ == "mlem" || algorithm_ == "osem") {
      return use(make_reconstructor(IterativeSpec{problem, Mlem{iterations, subsets, start}}), needs);
    }
    // TomoPy divides by the sum of the squares of a ray's lengths in the voxels, which is this much of their
    // sum.
    constexpr float mean_length = 0.94F;
    return use(make_reconstructor(IterativeSpec{
                   problem, Sirt{iterations, subsets, start, {.of_ray = {.relaxation = 1 / mean_length}}}}),
               needs);
  }

  RotationCentre centre_;
  std::string algorithm_;
  std::optional<std::string> filter_name_;
  std::optional<std::vector<double>> filter_parameters_;
  std::optional<std::size_t> rows_;
  std::optional<std::size_t> columns_;
  std::optional<std::size_t> iterations_;
  std::optional<std::size_t> subsets_;
  std::optional<std::vector<std::size_t>> order_;
  bool sinogram_order_ = false;
  bool is_accelerated_ = false;
};

const Registration<TomopyRecon> recon(
    {.names = {{"tomopy.recon.algorithm", "recon"}},
     .summary = "Reconstruct by gridrec, the fastest of the Fourier methods, or iteratively.",
     .sets_auto_axis = Pattern::sinogram,
     .is_reconstruction = true,
     .file_name_parameter = "algorithm"});

}  // namespace
}  // namespace sinoflow::methods
