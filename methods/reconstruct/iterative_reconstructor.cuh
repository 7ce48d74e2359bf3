#pragma once

#include "kernels/projectors/slice_groups.cuh"
#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/recipe.hpp"

namespace sinoflow::cuda {

template <class Solver>
class DeviceIterativeReconstructor : public DeviceMethod {
 public:
  explicit DeviceIterativeReconstructor(const IterativeRecipe<Solver>& recipe)
      : recipe_(recipe), problem_(recipe.problem) {}

  std::size_t lanes() const override { return deepest_group; }

  DeviceFootprint footprint(std::size_t batch) const override {
    const std::size_t slices = std::min(batch, deepest_group);
    DeviceFootprint footprint = problem_.footprint(slices);
    footprint.scratch += recipe_.scratch(slices);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override { problem_.start(tables, context); }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    DeviceBackend backend(problem_, std::min(output.slices.size(), deepest_group), context);
    for_each_group(input, output, [&](const View<const float>& sinograms, const View<float>& slices) {
      recipe_.run(backend, context.scratch, sinograms, slices);
    });
  }

 private:
  IterativeRecipe<Solver> recipe_;
  DeviceProblem problem_;
};

/// A constant of this type is all that a solver's device version needs.
template <class Solver>
using SolverRegistration = DeviceRegistration<IterativeRecipe<Solver>, DeviceIterativeReconstructor<Solver>>;

}  // namespace sinoflow::cuda
