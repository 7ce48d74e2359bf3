#pragma once

#include "kernels/solvers/solver_io.hpp"

namespace sinoflow {

/// A reconstruction in which each slice is solved for by itself. A `Solver` is a struct of settings with
///
///     Bytes scratch(const IterativeProblem& problem, std::size_t slices) const;
///     template <class Backend>
///     void solve(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Planes& images) const;
///
/// IterativeReconstructor carries it out on the host, and cuda::DeviceIterativeReconstructor on the device.
template <class Solver>
struct IterativeSpec {
  Bytes scratch(std::size_t slices) const {
    return problem.sinogram_shape().bytes(slices) + problem.image_shape().bytes(slices) +
           solver.scratch(problem, slices);
  }

  template <class Backend>
  void run(Backend& backend, Arena memory, const View<const float>& input, const View<float>& output) const {
    const Planes sinograms = problem.sinogram_shape().take(memory, input.rows.size());
    const Planes images = problem.image_shape().take(memory, input.rows.size());
    load_sinograms(backend, input, sinograms);
    solver.solve(backend, memory, sinograms, images);
    store_images(backend, images, output);
  }

  IterativeProblem problem;
  Solver solver;
};

}  // namespace sinoflow
