#pragma once

#include "kernels/lines/generate.cuh"
#include "kernels/projectors/backprojection.cuh"
#include "kernels/solvers/solver_io.hpp"
#include "methods/common/denoise.cuh"
#include "methods/reconstruct/fourier_projector.cuh"
#include "methods/reconstruct/line_filter.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

/// A problem with its tables on the device. It lives as long as the method.
class DeviceProblem {
 public:
  DeviceProblem(IterativeProblem problem, const SolverNeeds& needs);

  /// The projectors are fastest on a multiple of this many slices.
  std::size_t lanes() const;

  /// Of the tables and of a back end. Add the solver's planes to `scratch`.
  DeviceFootprint footprint(std::size_t slices) const;

  void start(Arena& tables, DeviceContext& context);

 private:
  friend class CudaBackend;

  bool works_in_halves() const { return !fourier_projector_ && !needs_full_range_ && projects_in_halves(); }
  /// What one operation of a back end needs.
  DeviceFootprint of_operation(std::size_t slices) const;

  IterativeProblem problem_;
  SolverNeeds::Smoothing smoothing_;
  bool needs_full_range_;
  std::optional<DeviceFourierProjector> fourier_projector_;
  std::unique_ptr<DeviceMethod> fourier_backprojector_;
  std::optional<DeviceLineFilter> preconditioner_;
  SolverTables tables_;
  const Projection* projections_ = nullptr;
  mutable SolverMemo memo_;
};

/// See backend.hpp. It lives for one call of a method.
class CudaBackend {
 public:
  /// Takes its part of `context.scratch`.
  CudaBackend(const DeviceProblem& problem, std::size_t slices, DeviceContext& context);

  const IterativeProblem& problem() const { return device_.problem_; }
  const SolverTables& tables() const { return device_.tables_; }
  SolverMemo& memo() const { return device_.memo_; }

  void project(const ConstPlanes& images, Range subset, const Planes& sinograms) const;
  void backproject(const ConstPlanes& sinograms, Range subset, const Planes& images, bool adds = false) const;
  void precondition(const Planes& sinograms) const;
  void sum_squares(const ConstPlanes& planes, SliceNumbers sums) const;
  void denoise(const Variation& variation, const ConstPlanes& from, const Planes& to) const {
    denoise_by_variation(variation, {from, to}, context_.scratch, context_.stream);
  }
  void smooth_planes(const Variation& variation, const VariationBox& box) const {
    methods::smooth_planes(variation, box, context_.scratch, context_.stream);
  }

  template <class Formula>
  void generate(const Planes& planes, const Formula& formula) const {
    kernels::generate(planes, formula, context_.stream);
  }

 private:
  const DeviceProblem& device_;
  /// With the scratch of one operation.
  DeviceContext context_;
};

}  // namespace sinoflow::methods
