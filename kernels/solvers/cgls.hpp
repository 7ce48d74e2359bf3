// Hestenes and Stiefel, J. Res. NBS 49, 409 (1952).
#pragma once

#include <utility>

#include "kernels/solvers/support.hpp"

namespace sinoflow::inline kernels {

/// Conjugate gradients on the weighted least squares, from an empty image. The residual holds the weights.
struct Cgls {
  /// Goes along a direction by the ratio of two norms. A slice whose norm is 0 stays as it is.
  struct Advance {
    SINOFLOW_HOST_AND_DEVICE float operator()(float from, float direction, double above, double below) const {
      return clip(from + sign * (below == 0 ? 0 : static_cast<float>(above / below)) * direction);
    }

    float sign = 1;
    Clip clip;
  };

  SolverNeeds needs(const IterativeProblem& /*problem*/) const { return {}; }

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return 2 * problem.sinogram_shape().bytes(slices) + 2 * problem.image_shape().bytes(slices) +
           3 * SliceNumbers::bytes(slices);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Support& support,
             const Planes& images) const {
    const IterativeProblem& problem = backend.problem();
    const Range lines = problem.all_lines();
    const Planes residual = problem.sinogram_shape().take(scratch, images.slices);
    const Planes projected = problem.sinogram_shape().take(scratch, images.slices);
    const Planes direction = problem.image_shape().take(scratch, images.slices);
    const Planes gradient = problem.image_shape().take(scratch, images.slices);
    const SliceNumbers projected_norm = SliceNumbers::take(scratch, images.slices);
    SliceNumbers gradient_norm = SliceNumbers::take(scratch, images.slices);
    SliceNumbers earlier_norm = SliceNumbers::take(scratch, images.slices);

    assign(backend, images, Always{0});
    assign(backend, residual, std::identity{}, sinograms);
    weigh_rays(backend, residual);
    backend.backproject(residual, lines, direction);
    support.confine(backend, direction);
    backend.sum_squares(direction, gradient_norm);
    for (std::size_t left = iterations; left > 0; --left) {
      backend.project(direction, lines, projected);
      weigh_rays(backend, projected, TimesRoot{});
      backend.sum_squares(projected, projected_norm);
      assign(backend, images, Advance{.clip = clip}, images, direction, gradient_norm, projected_norm);
      if (left == 1) break;
      weigh_rays(backend, projected, TimesRoot{});
      assign(backend, residual, Advance{.sign = -1}, residual, projected, gradient_norm, projected_norm);
      backend.backproject(residual, lines, gradient);
      support.confine(backend, gradient);
      std::swap(gradient_norm, earlier_norm);
      backend.sum_squares(gradient, gradient_norm);
      assign(backend, direction, Advance{}, gradient, direction, gradient_norm, earlier_norm);
    }
  }

  std::size_t iterations = 1;
  /// Of the image after each step. The residual does not learn of it.
  Clip clip;
};

}  // namespace sinoflow::inline kernels
