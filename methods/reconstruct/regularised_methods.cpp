// FISTA3d_tomobar, ADMM3d_tomobar and OSEM3d_tomobar.
#include <fmt/format.h>

#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// The parameters and the plan that the three share.
class RegularisedMethod : public ReconstructionMethod {
 public:
  void declare(Parameters& parameters) override {
    shared_.declare(parameters);
    parameters.add("iterations", settings_.iterations, "The passes through all subsets.")
        .in("count")
        .at_least(1);
    parameters
        .add("subsets_number", settings_.subsets,
             "The groups of projections that correct the image in turn; at most as many as there are angles.")
        .in("count")
        .at_least(1);
    declare_own(parameters);
    parameters
        .add("regularisation_type", scheme_,
             "How the total variation is minimised: as by total_variation_PD, or as by total_variation_ROF.")
        .one_of({"PD_TV", "ROF_TV"});
    parameters.add("regularisation_parameter", settings_.variation.weight, "Larger values smooth more.")
        .in("units of the result")
        .above(0);
    parameters
        .add("regularisation_iterations", settings_.variation.iterations,
             "The steps of smoothing after each subset.")
        .in("count");
    parameters.add_without_effect("regularisation_half_precision", "All fields have 32 bits.");
    parameters.add(
        "nonnegativity", settings_.clip.is_on,
        "Make negative values 0 along the way; the last smoothing can leave slightly negative ones.");
  }

  Needs plan(const Volume& input) override {
    auto [problem, needs] = shared_.plan_problem(input);
    if (settings_.subsets > input.shape.angles) {
      throw ParameterError("subsets_number", fmt::format("is {}, but there are only {} projections",
                                                         settings_.subsets, input.shape.angles));
    }
    problem.order = interleaved_order(input.shape.angles, settings_.subsets);
    Variation& variation = settings_.variation;
    variation.scheme = scheme_ == "PD_TV" ? Variation::Scheme::primal_dual : Variation::Scheme::rof;
    variation.time_step = 0.005;
    variation.lipschitz = 12;
    variation.is_nonnegative = settings_.clip.is_on;

    IterativeSpec spec{.problem = std::move(problem), .coupled_rows = input.shape.rows};
    choose_solver(spec);
    needs.halo.sinogram = IterativeSpec::slab_halo;
    needs.slab = IterativeSpec::slab;
    return use(make_reconstructor(spec), needs);
  }

 protected:
  explicit RegularisedMethod(const RegularisedSubsets& defaults) : settings_(defaults) {}

  virtual void declare_own(Parameters& /*parameters*/) {}
  virtual void choose_solver(IterativeSpec& spec) const = 0;

  void declare_fidelity(Parameters& parameters) {
    parameters
        .add("data_fidelity", fidelity_, "The misfit is measured by least squares; there is no PWLS or KL.")
        .one_of({"LS"});
  }

  TomobarParameters shared_;
  RegularisedSubsets settings_;

 private:
  std::string scheme_ = "PD_TV";
  std::string fidelity_ = "LS";
};

class FistaMethod : public RegularisedMethod {
 public:
  FistaMethod()
      : RegularisedMethod({.iterations = 20,
                           .subsets = 6,
                           .variation = {.weight = 1e-6, .iterations = 50},
                           .clip = {true}}) {}

 private:
  void declare_own(Parameters& parameters) override { declare_fidelity(parameters); }
  void choose_solver(IterativeSpec& spec) const override { spec.solver = Fista{settings_}; }
};

class AdmmMethod : public RegularisedMethod {
 public:
  AdmmMethod()
      : RegularisedMethod(
            {.iterations = 3, .subsets = 24, .variation = {.weight = 0.0025, .iterations = 40}}) {}

 private:
  void declare_own(Parameters& parameters) override {
    declare_fidelity(parameters);
    parameters.add("initialisation", guess_, "The method that makes the first image; null starts from 0.")
        .one_of({"FBP", "CGLS", "SIRT", Value()});
    parameters
        .add("ADMM_rho_const", coupling_,
             "How tightly the fitted image is tied to the smooth one; it divides 'regularisation_parameter'.")
        .in("ratio")
        .above(0);
    parameters
        .add("ADMM_relax_par", relaxation_,
             "The factor on each step from the third iteration on; above 2 it is unstable.")
        .in("ratio")
        .above(0);
  }

  void choose_solver(IterativeSpec& spec) const override {
    spec.solver = Admm{settings_, coupling_, relaxation_};
    if (guess_ == "FBP") spec.guess = backprojection_on_grid(spec.problem);
    if (guess_ == "CGLS") spec.guess = Cgls{.iterations = 15, .clip = {true}};
    if (guess_ == "SIRT")
      spec.guess = Sirt{.iterations = 150, .start = 1, .step = {.of_voxel = {Clip{true}}}};
  }

  /// FBP3d_tomobar with its usual filter, and a `recon_size` that is the grid's.
  DirectSpec backprojection_on_grid(const IterativeProblem& problem) const {
    TomobarParameters whole_grid = shared_;
    whole_grid.size = problem.grid.rows;
    SliceGeometry geometry = problem.grid;
    geometry.mask_radius = whole_grid.slice(geometry.columns).mask_radius;
    return {{problem.angles, problem.padding, geometry,
             tomobar_filter(problem.padding.length, problem.angles.size(), 0.35), problem.centre}};
  }

  std::optional<std::string> guess_ = "FBP";
  double coupling_ = 1;
  double relaxation_ = 1.7;
};

class OsemMethod : public RegularisedMethod {
 public:
  OsemMethod()
      : RegularisedMethod(
            {.iterations = 20, .subsets = 12, .variation = {.weight = 1, .iterations = 30}, .clip = {true}}) {
  }

 private:
  void choose_solver(IterativeSpec& spec) const override { spec.solver = Osem{settings_}; }
};

const Registration<FistaMethod> fista3d(about_tomobar(
    "FISTA3d_tomobar", "Reconstruct by accelerated gradient descent, with total variation in 3-D."));

const Registration<AdmmMethod> admm3d(about_tomobar(
    "ADMM3d_tomobar", "Reconstruct by fitting the data and reducing the total variation in turn, in 3-D."));

const Registration<OsemMethod> osem3d(about_tomobar(
    "OSEM3d_tomobar",
    "Reconstruct by expectation maximisation with total variation in 3-D, (angles / subsets)^2 times too "
    "bright."));

}  // namespace
}  // namespace sinoflow::methods
