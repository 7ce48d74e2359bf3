#pragma once

#include "kernels/solvers/support.hpp"

namespace sinoflow::inline kernels {

/// A solver that neither filters nor scales: TomoPy's `fbp`.
struct PlainBackprojection {
  struct Raised {
    SINOFLOW_HOST_AND_DEVICE float operator()(float value) const { return value + by; }

    float by;
  };

  SolverNeeds needs(const IterativeProblem& /*problem*/) const { return {.full_range = true}; }

  Bytes scratch(const IterativeProblem& /*problem*/, std::size_t /*slices*/) const { return 0; }

  template <class Backend>
  void solve(Backend& backend, Arena /*scratch*/, const ConstPlanes& sinograms, const Support& /*support*/,
             const Planes& images) const {
    backend.backproject(sinograms, backend.problem().all_lines(), images);
    assign(backend, images, Raised{start}, images);
  }

  /// Each voxel's first value.
  float start = 0;
};

}  // namespace sinoflow::inline kernels
