// SIRT: Gilbert, J. Theor. Biol. 36, 105 (1972). MLEM: Dempster, Laird and Rubin (1977). Ordered subsets:
// Hudson and Larkin, IEEE Trans. Med. Imaging 13, 601 (1994).
#pragma once

#include "kernels/solvers/support.hpp"

namespace sinoflow::inline kernels {

/// How much a ray counts that has this length in the grid. One that only grazes a corner says next to nothing
/// of the image, but dividing by its length would make a hot voxel of it.
SINOFLOW_HOST_AND_DEVICE float trust_in_ray(float length) { return length < 1 ? length * length : 1; }

/// SIRT's step: each ray's error is spread along it.
struct AdditiveStep {
  struct OfRay {
    SINOFLOW_HOST_AND_DEVICE float operator()(float measured, float projected, float length) const {
      return length > 0 ? relaxation * trust_in_ray(length) * (measured - projected) / length : 0;
    }

    float relaxation = 1;
  };

  struct OfVoxel {
    SINOFLOW_HOST_AND_DEVICE float operator()(float value, float corrections, float rays) const {
      return clip(rays > 0 ? value + corrections / maximum(rays, least_rays) : value);
    }

    Clip clip;
    /// For projectors that ring, and so give a few rays to a voxel that none meets.
    float least_rays = 0;
  };

  /// The first step, from a uniform image, with that image moved into the rays. As a sum it would cancel:
  /// ToMoBAR starts at a thousand times a voxel's usual value.
  struct FirstOfRay {
    SINOFLOW_HOST_AND_DEVICE float operator()(float measured, float length) const {
      return later(measured, 0, length) + start * (1 - later.relaxation * trust_in_ray(length));
    }

    OfRay later;
    float start;
  };

  struct FirstOfVoxel {
    SINOFLOW_HOST_AND_DEVICE float operator()(float corrections, float rays) const {
      return later(rays > 0 ? 0 : start, corrections, rays);
    }

    OfVoxel later;
    float start;
  };

  OfRay of_ray;
  OfVoxel of_voxel;
};

/// MLEM's step: each voxel grows by the mean ratio of its rays.
struct MultiplicativeStep {
  struct OfRay {
    SINOFLOW_HOST_AND_DEVICE float operator()(float measured, float projected, float length) const {
      const float trust = trust_in_ray(length);
      return projected != 0 ? trust * measured / projected + (1 - trust) : 1 - trust;
    }
  };

  struct OfVoxel {
    SINOFLOW_HOST_AND_DEVICE float operator()(float value, float ratios, float rays) const {
      const float grown = rays > 0 ? value * (ratios / rays) : value;
      // Air fades for ever, and subnormal numbers are very slow.
      return -1e-30F < grown && grown < 1e-30F ? 0 : grown;
    }
  };

  OfRay of_ray;
  OfVoxel of_voxel;
};

/// Corrects the image by the mean of what each voxel's rays ask for, a subset of the lines at a time.
template <class Step>
struct SubsetSolver {
  SolverNeeds needs(const IterativeProblem& /*problem*/) const {
    return {.full_range = std::is_same_v<Step, MultiplicativeStep>};
  }

  Bytes scratch(const IterativeProblem& problem, std::size_t slices) const {
    return problem.sinogram_shape().bytes(1) + problem.largest_subset(subsets).bytes(slices) +
           problem.image_shape().bytes(slices + 1);
  }

  template <class Backend>
  void solve(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Support& support,
             const Planes& images) const {
    const IterativeProblem& problem = backend.problem();
    const Planes lengths = problem.sinogram_shape().take(scratch, 1);
    const Planes rays_met = problem.image_shape().take(scratch, 1);
    const Planes all_errors = problem.largest_subset(subsets).take(scratch, images.slices);
    const Planes corrections = problem.image_shape().take(scratch, images.slices);

    assign(backend, rays_met, Always{1});
    backend.project(rays_met, problem.all_lines(), lengths);
    assign(backend, images, Always{start});
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
      for (std::size_t index = 0; index < subsets; ++index) {
        const Range subset = subset_of(sinograms.lines, subsets, index);
        const Planes errors = all_errors.lines_in({0, subset.size()});
        // Keeping an image for each subset would take too much memory.
        if (iteration == 0 || subsets > 1) {
          const Planes ones = errors.slices_in({0, 1});
          assign(backend, ones, Always{1});
          weigh_rays(backend, ones);
          backend.backproject(ones, subset, rays_met);
        }
        const auto spread_errors = [&](const auto& of_ray, const auto&... projected) {
          assign(backend, errors, of_ray, sinograms.lines_in(subset), projected...,
                 lengths.lines_in(subset).shared());
          weigh_rays(backend, errors);
          backend.backproject(errors, subset, corrections);
          support.confine(backend, corrections);
        };
        if constexpr (std::is_same_v<Step, AdditiveStep>) {
          if (iteration == 0 && index == 0) {
            spread_errors(AdditiveStep::FirstOfRay{step.of_ray, start});
            assign(backend, images, AdditiveStep::FirstOfVoxel{step.of_voxel, start}, corrections,
                   rays_met.shared());
            continue;
          }
        }
        backend.project(images, subset, errors);
        spread_errors(step.of_ray, errors);
        assign(backend, images, step.of_voxel, images, corrections, rays_met.shared());
      }
    }
  }

  std::size_t iterations = 1;
  /// Consecutive runs of the lines, and no more than there are lines.
  std::size_t subsets = 1;
  /// Each voxel's first value.
  float start = 0;
  Step step;
};

/// ToMoBAR's is `{.iterations = n, .start = 1, .step = {.of_voxel = {Clip{nonnegativity}}}}`.
using Sirt = SubsetSolver<AdditiveStep>;
using Mlem = SubsetSolver<MultiplicativeStep>;

}  // namespace sinoflow::inline kernels
