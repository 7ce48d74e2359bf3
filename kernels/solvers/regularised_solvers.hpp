// Solvers that smooth the images after each subset, which couples their slices.
// Kazantsev and others, SoftwareX 9, 317 (2019).
#pragma once

#include <cmath>
#include <utility>

#include "kernels/solvers/subset_steps.hpp"

namespace sinoflow::inline kernels {

/// What these solvers have in common.
struct RegularisedSubsets {
  std::size_t iterations = 1;
  std::size_t subsets = 1;
  Variation variation;
  Clip clip;
};

/// Beck and Teboulle, SIAM J. Imaging Sci. 2, 183 (2009).
struct Fista : RegularisedSubsets {
  struct Descend {
    SINOFLOW_HOST_AND_DEVICE float operator()(float projected, float measured, float length) const {
      return length * (measured - projected);
    }
  };

  struct Extrapolate {
    SINOFLOW_HOST_AND_DEVICE float operator()(float latest, float earlier) const {
      return latest + momentum * (latest - earlier);
    }

    float momentum;
  };

  SolverNeeds needs(const IterativeProblem& /*problem*/) const { return {SolverNeeds::Smoothing::slabs}; }

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return subset_steps_scratch(problem, subsets, slices) + problem.image_shape().bytes(slices);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const SlabRays& measured, const Planes& images) const {
    const SubsetSteps steps(backend, scratch, measured, images.slices, subsets);
    Planes ahead = backend.problem().image_shape().take(scratch, images.slices);
    Planes latest = images;

    const CommonNumber length = steps.step_length({}, ahead);
    assign(backend, latest, Always{0});
    assign(backend, ahead, Always{0});
    double pace = 1;
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      for (std::size_t subset = 0; subset < subsets; ++subset) {
        steps.compare(ahead, subset, ahead, true, Descend{}, length);
        if (clip.is_on) assign(backend, ahead, clip, ahead);
        backend.denoise(variation, ahead, ahead);
        std::swap(latest, ahead);
        const double earlier_pace = std::exchange(pace, (1 + std::sqrt(1 + 4 * pace * pace)) / 2);
        assign(backend, ahead, Extrapolate{static_cast<float>((earlier_pace - 1) / pace)}, latest, ahead);
      }
    }
    assign(backend, images, std::identity{}, latest);
  }
};

/// Boyd and others, Found. Trends Mach. Learn. 3, 1 (2011). It starts from the images as it finds them.
struct Admm : RegularisedSubsets {
  /// Moves the image that fits the data towards them, and towards the smooth image.
  struct Fit {
    SINOFLOW_HOST_AND_DEVICE float operator()(float fitted, float gradient, float smooth, float multiplier,
                                              float length) const {
      const float next = clip(fitted - length * (gradient + coupling * (fitted - smooth + multiplier)));
      return fitted + relaxation * (next - fitted);
    }

    float coupling;
    float relaxation;
    Clip clip;
  };

  SolverNeeds needs(const IterativeProblem& /*problem*/) const { return {SolverNeeds::Smoothing::slabs}; }

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return subset_steps_scratch(problem, subsets, slices) + 3 * problem.image_shape().bytes(slices);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const SlabRays& measured, const Planes& images) const {
    constexpr std::size_t unrelaxed_iterations = 2;
    const SubsetSteps steps(backend, scratch, measured, images.slices, subsets);
    const Planes fitted = backend.problem().image_shape().take(scratch, images.slices);
    const Planes multipliers = backend.problem().image_shape().take(scratch, images.slices);
    const Planes spare = backend.problem().image_shape().take(scratch, images.slices);
    Variation scaled = variation;
    scaled.weight /= coupling;

    const CommonNumber length = steps.step_length({.above = 0.9, .offset = coupling}, spare);
    assign(backend, fitted, std::identity{}, images);
    assign(backend, multipliers, Always{0});
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      const Fit fit{static_cast<float>(coupling),
                    iteration < unrelaxed_iterations ? 1 : static_cast<float>(relaxation), clip};
      for (std::size_t subset = 0; subset < subsets; ++subset) {
        steps.compare(fitted, subset, spare, false, std::minus<float>{});
        assign(backend, fitted, fit, fitted, spare, images, multipliers, length);
        assign(backend, spare, std::plus<float>{}, fitted, multipliers);
        backend.denoise(scaled, spare, images);
      }
      assign(backend, multipliers, std::minus<float>{}, spare, images);
    }
  }

  double coupling = 1;
  double relaxation = 1;
};

/// Hudson and Larkin, IEEE Trans. Med. Imaging 13, 601 (1994). As in ToMoBAR, it multiplies by the number of
/// a voxel's rays where the paper divides.
struct Osem : RegularisedSubsets {
  static constexpr float least_divisor = 1e-8F;

  struct Ratio {
    SINOFLOW_HOST_AND_DEVICE float operator()(float projected, float measured) const {
      return measured / (projected > least_divisor ? projected : least_divisor);
    }
  };

  struct Grow {
    SINOFLOW_HOST_AND_DEVICE float operator()(float value, float rays, float ratios) const {
      return value * (rays > least_divisor ? rays : least_divisor) * ratios;
    }
  };

  SolverNeeds needs(const IterativeProblem& /*problem*/) const {
    return {.smoothing = SolverNeeds::Smoothing::slabs, .full_range = true};
  }

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return subset_steps_scratch(problem, subsets, slices) + problem.image_shape().bytes(slices + 1);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const SlabRays& measured, const Planes& images) const {
    const SubsetSteps steps(backend, scratch, measured, images.slices, subsets);
    const Planes spare = backend.problem().image_shape().take(scratch, images.slices);
    const Planes rays = backend.problem().image_shape().take(scratch, 1);

    steps.count_rays(rays);
    assign(backend, images, Always{1});
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      for (std::size_t subset = 0; subset < subsets; ++subset) {
        steps.compare(images, subset, spare, false, Ratio{});
        assign(backend, spare, Grow{}, images, rays.shared(), spare);
        backend.denoise(variation, spare, images);
      }
    }
  }
};

}  // namespace sinoflow::inline kernels
