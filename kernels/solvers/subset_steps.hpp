#pragma once

#include <cmath>
#include <utility>

#include "kernels/solvers/solver_io.hpp"
#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// The rays of a slab with its halo, as an operand. They are read from the method's input, since a copy would
/// take much memory.
struct SlabRays {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const std::size_t measured = minimum(maximum(slice, repeated) - repeated, sinograms.input.slices - 1);
    return sinograms(measured, first_line + line, column);
  }

  PaddedSinograms sinograms;
  /// The slices before the input's first. They repeat it, as those after its last do that.
  std::size_t repeated = 0;
  std::size_t first_line = 0;
};

/// One number for all voxels, as an operand. It lies where the planes do.
struct CommonNumber {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t /*slice*/, std::size_t /*line*/,
                                            std::size_t /*column*/) const {
    return *value;
  }

  const float* value;
};

/// `above` / (`offset` + the root of a sum of squares), or 0 where that would be infinite.
struct OverNorm {
  SINOFLOW_HOST_AND_DEVICE float operator()(double squares) const {
    const double below = offset + sqrt(squares);
    return below > 0 ? static_cast<float>(above / below) : 0;
  }

  double above = 1;
  double offset = 0;
};

inline Bytes subset_steps_scratch(const IterativeProblem& problem, std::size_t subsets, std::size_t slices) {
  return problem.largest_subset(subsets).bytes(slices) + SliceNumbers::bytes(1);
}

/// What the regularised solvers are made of. The lines are in `interleaved_order`.
template <class Backend>
class SubsetSteps {
 public:
  SubsetSteps(Backend& backend, Arena& scratch, const SlabRays& measured, std::size_t slices,
              std::size_t subsets)
      : backend_(backend),
        measured_(measured),
        subsets_(subsets),
        rays_(backend.problem().largest_subset(subsets).take(scratch, slices)),
        squares_(SliceNumbers::take(scratch, 1)) {}

  /// Backprojects `of_ray(projected, measured, operands...)` over subset `index`.
  template <class OfRay, class... Operands>
  void compare(const ConstPlanes& images, std::size_t index, const Planes& result, bool adds, OfRay of_ray,
               Operands... operands) const {
    const Range lines = subset_of(backend_.problem().all_lines().size(), subsets_, index);
    const Planes rays = rays_.lines_in({0, lines.size()});
    backend_.project(images, lines, rays);
    assign(backend_, rays, of_ray, rays, SlabRays{measured_.sinograms, measured_.repeated, lines.begin},
           operands...);
    backend_.backproject(rays, lines, result, adds);
  }

  /// Backprojects ones over the first subset, into one image.
  void count_rays(const Planes& image) const {
    assign(backend_, one_slice_of_rays(), Always{1});
    backend_.backproject(one_slice_of_rays(), {0, rays_.lines}, image);
  }

  /// `length` of the largest eigenvalue of BF for the first subset, by power iteration in one of `spare`.
  CommonNumber step_length(OverNorm length, const Planes& spare) const {
    constexpr std::size_t power_iterations = 15;
    SolverMemo& memo = backend_.memo();
    const CommonNumber number{memo.value};
    if (std::exchange(memo.is_known, true)) return number;
    const Planes plane{memo.value, 1, 1, 1};
    const Planes image = spare.slices_in({0, 1});
    assign(backend_, image, Always{1});
    backend_.sum_squares(image, squares_);
    for (std::size_t iteration = 0; iteration < power_iterations; ++iteration) {
      assign(backend_, plane, OverNorm{}, squares_);
      assign(backend_, image, std::multiplies<float>{}, image, number);
      backend_.project(image, {0, rays_.lines}, one_slice_of_rays());
      backend_.backproject(one_slice_of_rays(), {0, rays_.lines}, image);
      backend_.sum_squares(image, squares_);
    }
    assign(backend_, plane, length, squares_);
    return number;
  }

 private:
  Planes one_slice_of_rays() const { return rays_.slices_in({0, 1}); }

  Backend& backend_;
  SlabRays measured_;
  std::size_t subsets_;
  Planes rays_;
  SliceNumbers squares_;
};

}  // namespace sinoflow::inline kernels
