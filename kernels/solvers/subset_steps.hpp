#pragma once

#include <cmath>

#include "kernels/solvers/backend.hpp"
#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// The memory of SubsetSteps.
struct SubsetMemory {
  static VoxelExtent extent(const IterativeProblem& problem, std::size_t slices) {
    return {slices, problem.grid.rows, problem.grid.columns};
  }

  static Bytes bytes(const IterativeProblem& problem, std::size_t subsets, std::size_t slices) {
    return problem.largest_subset(subsets).bytes(slices) + flux_bytes(extent(problem, slices)) +
           SliceNumbers::bytes(1) + PlaneShape{1, 1}.bytes(1);
  }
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

/// What the regularised solvers are made of. The sinograms are in `interleaved_order`.
template <class Backend>
class SubsetSteps {
 public:
  SubsetSteps(Backend& backend, Arena& scratch, const ConstPlanes& sinograms, std::size_t subsets)
      : backend_(backend),
        sinograms_(sinograms),
        subsets_(subsets),
        rays_(backend.problem().largest_subset(subsets).take(scratch, sinograms.slices)),
        flux_(take_flux(scratch, SubsetMemory::extent(backend.problem(), sinograms.slices))),
        squares_(SliceNumbers::take(scratch, 1)),
        number_(PlaneShape{1, 1}.take(scratch, 1)) {}

  /// Backprojects `of_ray(projected, measured)` over subset `index`.
  template <class OfRay>
  void compare(const ConstPlanes& images, std::size_t index, OfRay of_ray, const Planes& result) const {
    const Range lines = subset_of(sinograms_.lines, subsets_, index);
    const Planes rays = rays_.lines_in({0, lines.size()});
    backend_.project(images, lines, rays);
    assign(backend_, rays, of_ray, rays, sinograms_.lines_in(lines));
    backend_.backproject(rays, lines, result);
  }

  /// Backprojects ones over the first subset, into one image.
  void count_rays(const Planes& image) const {
    assign(backend_, one_slice_of_rays(), Always{1});
    backend_.backproject(one_slice_of_rays(), {0, rays_.lines}, image);
  }

  /// `length` of the largest eigenvalue of BF for the first subset, by power iteration in one of `spare`.
  CommonNumber step_length(OverNorm length, const Planes& spare) const {
    constexpr std::size_t power_iterations = 15;
    const Planes image = spare.slices_in({0, 1});
    const CommonNumber number{number_.data};
    assign(backend_, image, Always{1});
    backend_.sum_squares(image, squares_);
    for (std::size_t iteration = 0; iteration < power_iterations; ++iteration) {
      assign(backend_, number_, OverNorm{}, squares_);
      assign(backend_, image, std::multiplies<float>{}, image, number);
      backend_.project(image, {0, rays_.lines}, one_slice_of_rays());
      backend_.backproject(one_slice_of_rays(), {0, rays_.lines}, image);
      backend_.sum_squares(image, squares_);
    }
    assign(backend_, number_, length, squares_);
    return number;
  }

  void smooth(const Variation& variation, const ConstPlanes& rough, const Planes& result) const {
    backend_.denoise(variation, {rough, result, flux_});
  }

 private:
  Planes one_slice_of_rays() const { return rays_.slices_in({0, 1}); }

  Backend& backend_;
  ConstPlanes sinograms_;
  std::size_t subsets_;
  Planes rays_;
  Axes<Planes> flux_;
  SliceNumbers squares_;
  Planes number_;
};

}  // namespace sinoflow::inline kernels
