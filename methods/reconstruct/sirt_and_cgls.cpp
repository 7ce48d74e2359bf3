// ToMoBAR's iterative methods without a regulariser.
#include "kernels/solvers/cgls.hpp"
#include "kernels/solvers/subset_solver.hpp"
#include "methods/common/old_names.hpp"
#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/recon_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

template <class Solver>
class TomobarSolver : public ReconstructionMethod {
 public:
  TomobarSolver(TomobarRelease release, const Solver& solver) : shared_{release}, solver_(solver) {}

  void declare(Parameters& parameters) override {
    shared_.declare(parameters);
    parameters.add("iterations", solver_.iterations, "Each takes one projection and one backprojection.")
        .in("count")
        .at_least(1);
    parameters.add("nonnegativity", clip_of(solver_).is_on, "Make negative voxels 0 after each iteration.");
  }

  Needs plan(const Volume& input) override {
    const auto [problem, needs] = shared_.plan_problem(input);
    return use(make_reconstructor(IterativeSpec{problem, solver_}), needs);
  }

 private:
  static Clip& clip_of(Sirt& solver) { return solver.step.of_voxel.clip; }
  static Clip& clip_of(Cgls& solver) { return solver.clip; }

  TomobarParameters shared_;
  Solver solver_;
};

constexpr Sirt usual_sirt(float start) {
  return {.iterations = 300, .start = start, .step = {.of_voxel = {Clip{true}}}};
}

constexpr Cgls usual_cgls{.iterations = 20, .clip = {true}};

const Registration<TomobarSolver<Sirt>> sirt3d(
    about_tomobar("SIRT3d_tomobar", "Reconstruct by the simultaneous iterative reconstruction technique."),
    TomobarRelease::current, usual_sirt(1));

const Registration<TomobarSolver<Sirt>> old_sirt(
    about_tomobar(old_names::sirt3d_tomobar,
                  "SIRT3d_tomobar under its older name, which starts from 0 instead of 1."),
    TomobarRelease::old, usual_sirt(0));

const Registration<TomobarSolver<Cgls>> cgls3d(
    about_tomobar("CGLS3d_tomobar", "Reconstruct by conjugate gradients on the least squares."),
    TomobarRelease::current, usual_cgls);

const Registration<TomobarSolver<Cgls>> old_cgls(about_tomobar(old_names::cgls3d_tomobar,
                                                               "CGLS3d_tomobar under its older name."),
                                                 TomobarRelease::old, usual_cgls);

}  // namespace
}  // namespace sinoflow::methods
