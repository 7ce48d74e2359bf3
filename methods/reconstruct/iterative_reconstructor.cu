#include "kernels/projectors/slice_groups.cuh"
#include "kernels/solvers/cgls.hpp"
#include "kernels/solvers/plain_backprojection.hpp"
#include "kernels/solvers/subset_solver.hpp"
#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/iterative_spec.hpp"

namespace sinoflow::cuda {
namespace {

template <class Solver>
class DeviceIterativeReconstructor : public DeviceMethod {
 public:
  explicit DeviceIterativeReconstructor(const IterativeSpec<Solver>& spec)
      : spec_(spec), problem_(spec.problem) {}

  std::size_t lanes() const override { return deepest_group; }

  DeviceFootprint footprint(std::size_t batch) const override {
    const std::size_t slices = std::min(batch, deepest_group);
    DeviceFootprint footprint = problem_.footprint(slices);
    footprint.scratch += spec_.scratch(slices);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override { problem_.start(tables, context); }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    CudaBackend backend(problem_, std::min(output.slices.size(), deepest_group), context);
    for_each_group(input, output, [&](const View<const float>& sinograms, const View<float>& slices) {
      spec_.run(backend, context.scratch, sinograms, slices);
    });
  }

 private:
  IterativeSpec<Solver> spec_;
  DeviceProblem problem_;
};

/// A constant of this type is all that a solver's device version needs.
template <class Solver>
using SolverRegistration = DeviceRegistration<IterativeSpec<Solver>, DeviceIterativeReconstructor<Solver>>;

const SolverRegistration<Sirt> sirt;
const SolverRegistration<Mlem> mlem;
const SolverRegistration<Cgls> cgls;
const SolverRegistration<PlainBackprojection> plain_backprojection;

}  // namespace
}  // namespace sinoflow::cuda
