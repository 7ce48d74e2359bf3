// Gürsoy and others, J. Synchrotron Rad. 21, 1188 (2014).
#include <fmt/format.h>

#include <algorithm>

#include "kernels/projectors/ramp_filters.hpp"
#include "kernels/solvers/plain_backprojection.hpp"
#include "kernels/solvers/subset_solver.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/reconstruct/gridrec.hpp"
#include "methods/reconstruct/iterative_reconstructor.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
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
    if (algorithm_ == "gridrec") gridrec().check();
  }

  Needs plan(const Volume& input) override {
    const SliceGeometry size{.rows = rows_.value_or(input.shape.columns),
                             .columns = columns_.value_or(input.shape.columns)};
    Needs needs;
    use(algorithm_ == "gridrec" ? gridrec().plan(input, size, centre_, needs)
                                : plan_solver(input, size, needs));
    return needs;
  }

 private:
  void only_for(const std::vector<std::string>& algorithms, const char* parameter, bool is_given) const {
    if (!is_given || std::ranges::count(algorithms, algorithm_) > 0) return;
    throw ParameterError(parameter, fmt::format("is not a parameter of {}", algorithm_),
                         fmt::format("Leave it out, or make 'algorithm' {}.", listed(algorithms, "or")));
  }

  Gridrec gridrec() const {
    return {filter_name_.value_or("shepp"), filter_parameters_.value_or(std::vector{0.5, 8.0})};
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

  std::unique_ptr<Reconstructor> plan_solver(const Volume& input, SliceGeometry grid, Needs& needs) const {
    const Shape& shape = input.shape;
    const LinePadding padding{.length = shape.columns};
    grid.axis_row = static_cast<double>(grid.rows - 1) / 2;
    grid.axis_column = static_cast<double>(grid.columns - 1) / 2;
    needs = reconstruction_needs(input, padding, grid, HostProblem::lanes());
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
      return std::make_unique<IterativeReconstructor<PlainBackprojection>>(problem,
                                                                           PlainBackprojection{start});
    }
    const std::size_t iterations = iterations_.value_or(1);
    // Empty subsets would change nothing.
    const std::size_t subsets = std::min(subsets_.value_or(1), shape.angles);
    if (algorithm_ == "mlem" || algorithm_ == "osem") {
      return std::make_unique<IterativeReconstructor<Mlem>>(problem, Mlem{iterations, subsets, start});
    }
    // TomoPy divides by the sum of the squares of a ray's lengths in the voxels, which is this much of their
    // sum.
    constexpr float mean_length = 0.94F;
    return std::make_unique<IterativeReconstructor<Sirt>>(
        problem, Sirt{iterations, subsets, start, {.of_ray = {.relaxation = 1 / mean_length}}});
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
}  // namespace sinoflow
