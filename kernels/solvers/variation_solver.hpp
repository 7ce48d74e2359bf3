// Weighted least squares with the total variation of each slice:
//
//     the least  sum (F x - b)^2 / (2 v)  +  weight * sum |grad x|,
//
// where v is a ray's relative variance, and b is in units of the noise. It is solved by the primal-dual
// method of Condat, J. Optim. Theory Appl. 158, 460 (2013), whose dual step is a ramp filter along the lines.
// That changes the way to the solution and not the solution, and makes the first iterate a filtered
// backprojection.
#pragma once

#include <utility>

#include "kernels/solvers/ray_noise.hpp"
#include "kernels/solvers/support.hpp"
#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// Each slice's number from planes of one value, as an operand.
struct OfSlice {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t /*line*/,
                                            std::size_t /*column*/) const {
    return numbers(slice, 0, 0);
  }

  ConstPlanes numbers;
};

struct VariationSolver {
  struct InverseOrZero {
    SINOFLOW_HOST_AND_DEVICE float operator()(float value) const { return value > 1e-30F ? 1 / value : 0; }
  };

  /// Of the extrapolated image, whose projection follows from those of the last two.
  struct DualGradient {
    SINOFLOW_HOST_AND_DEVICE float operator()(float projected, float earlier, float measured, float scale,
                                              float variance, float dual) const {
      return 2 * projected - earlier - measured * scale - variance * dual;
    }
  };

  struct Descend {
    SINOFLOW_HOST_AND_DEVICE float operator()(float from, float gradient) const {
      return from - length * gradient;
    }

    float length;
  };

  SolverNeeds needs(const IterativeProblem& problem) const;

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return 4 * problem.sinogram_shape().bytes(slices) + 3 * problem.image_shape().bytes(slices) +
           2 * PlaneShape{1, 1}.bytes(slices) + ray_noise_scratch(slices);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Support& support,
             const Planes& images) const {
    const IterativeProblem& problem = backend.problem();
    const Range lines = problem.all_lines();
    const auto take = [&](PlaneShape shape) { return shape.take(scratch, images.slices); };
    const auto seen = [columns = measured_columns(problem)](const auto& planes) {
      return planes.columns_in(columns);
    };
    const Planes variances = seen(take(problem.sinogram_shape()));
    const Planes duals = take(problem.sinogram_shape());
    Planes projected = take(problem.sinogram_shape());
    Planes earlier = take(problem.sinogram_shape());
    const Planes rough = take(problem.image_shape());
    const VariationBox box{
        {images, {.lines = take(problem.image_shape()), .columns = take(problem.image_shape())}}, rough};
    const Planes noise = take({1, 1});
    const Planes scales = take({1, 1});

    measure_noise(backend, scratch, seen(sinograms), earlier, variances, noise);
    assign(backend, scales, InverseOrZero{}, noise);
    for (const Planes& zeros : {duals, projected, earlier, images, box.flux.lines, box.flux.columns})
      assign(backend, zeros, Always{0});

    const Descend descend{static_cast<float>(primal_step(problem))};
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      if (iteration > 0) backend.project(images, lines, projected);
      // About an offset axis, only weighted lines give a filtered backprojection. The method starts afresh
      // from it.
      const bool restarts = iteration == 1 && !problem.ray_weights.empty();
      if (restarts) {
        assign(backend, duals, Always{0});
        assign(backend, earlier, std::identity{}, projected);
      }
      assign(backend, seen(earlier), DualGradient{}, seen(projected), seen(earlier), seen(sinograms),
             OfSlice{scales}, variances, seen(duals));
      if (iteration == 0) weigh_rays(backend, earlier);
      backend.precondition(seen(earlier));
      assign(backend, seen(duals), std::plus<float>{}, seen(duals), seen(earlier));
      std::swap(projected, earlier);
      backend.backproject(duals, lines, rough);
      assign(backend, rough, descend, images, rough);
      support.confine(backend, rough);
      backend.smooth_planes(variation(problem), box);
    }
    assign(backend, images, std::multiplies<float>{}, images, OfSlice{noise});
  }

  /// From the first ray that has any weight to the last. They all count alike.
  static Range measured_columns(const IterativeProblem& problem);
  static double primal_step(const IterativeProblem& problem);
  Variation variation(const IterativeProblem& problem) const;

  std::size_t iterations = 1;
  /// A factor on the weight that suits the noise.
  double strength = 1;
  bool is_nonnegative = false;
};

}  // namespace sinoflow::inline kernels
