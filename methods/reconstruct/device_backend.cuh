#pragma once

#include "kernels/solvers/solver_io.hpp"
#include "methods/common/denoise.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

struct Projection;

/// A problem with its tables on the device. It lives as long as the method. The projectors are fastest on a
/// multiple of `deepest_group` slices.
class DeviceProblem {
 public:
  explicit DeviceProblem(IterativeProblem problem) : problem_(std::move(problem)) {}

  /// Of the tables and of a back end. Add the solver's planes to `scratch`.
  DeviceFootprint footprint(std::size_t slices) const;

  void start(Arena& tables, DeviceContext& context);

 private:
  friend class CudaBackend;

  IterativeProblem problem_;
  SolverTables tables_;
  const Projection* projections_ = nullptr;
};

/// A block for each line.
template <class Formula>
__global__ void generate_lines(Planes planes, Formula formula) {
  const unsigned slice = blockIdx.y;
  const unsigned line = blockIdx.x;
  for (unsigned column = threadIdx.x; column < planes.columns; column += blockDim.x) {
    planes(slice, line, column) = formula(slice, line, column);
  }
}

/// See backend.hpp. It lives for one call of a method.
class CudaBackend {
 public:
  /// Takes its part of `context.scratch`.
  CudaBackend(const DeviceProblem& problem, std::size_t slices, DeviceContext& context);

  const IterativeProblem& problem() const { return device_.problem_; }
  const SolverTables& tables() const { return device_.tables_; }

  void project(const ConstPlanes& images, Range subset, const Planes& sinograms) const;
  void backproject(const ConstPlanes& sinograms, Range subset, const Planes& images) const;
  void sum_squares(const ConstPlanes& planes, SliceNumbers sums) const;
  void denoise(const Variation& variation, const VariationBox& box) const {
    denoise_by_variation(variation, box, context_);
  }

  template <class Formula>
  void generate(const Planes& planes, const Formula& formula) const {
    launch(generate_lines<Formula>, line_blocks(planes), context_.stream, planes, formula);
  }

 private:
  static Launch line_blocks(const ConstPlanes& planes);

  const DeviceProblem& device_;
  DeviceContext& context_;
  double* column_sums_;
  float* stacked_images_;
};

}  // namespace sinoflow::methods
