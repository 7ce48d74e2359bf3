#pragma once

#include "methods/reconstruct/host_backend.hpp"
#include "methods/reconstruct/iterative_spec.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow {

/// For a method whose lanes are `HostProblem::lanes()`.
template <class Solver>
class IterativeReconstructor : public Reconstructor {
 public:
  IterativeReconstructor(const IterativeProblem& problem, const Solver& solver)
      : spec_{problem, solver}, problem_(problem) {}

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<IterativeSpec<Solver>>::of(spec_);
  }

  Footprint footprint(std::size_t batch) const override {
    Footprint footprint = problem_.footprint(batch);
    footprint.shared += spec_.scratch(batch);
    return footprint;
  }

  void start(Arena& tables) override { problem_.start(tables); }

  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override {
    HostBackend backend(problem_, slices.rows.size(), context);
    spec_.run(backend, context.scratch, sinograms, slices);
  }

 private:
  IterativeSpec<Solver> spec_;
  HostProblem problem_;
};

}  // namespace sinoflow
