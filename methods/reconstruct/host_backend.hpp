#pragma once

#include "kernels/projectors/direct_kernels.hpp"
#include "kernels/solvers/solver_io.hpp"
#include "methods/common/denoise.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/reconstruct/fourier_projectors.hpp"
#include "methods/reconstruct/line_filter.hpp"

namespace sinoflow::methods {

/// A problem with its tables on the host. It lives as long as the method.
class HostProblem {
 public:
  explicit HostProblem(IterativeProblem problem, const SolverNeeds& needs = {});

  /// The projectors are fastest on a multiple of this many slices, and the Fourier ones take no more.
  std::size_t lanes() const;

  /// Of the tables and of a back end. Add the solver's planes to `shared`.
  Footprint footprint(std::size_t slices) const;

  void start(Arena& tables);

 private:
  friend class HostBackend;

  /// What one operation of a back end needs.
  Footprint of_operation(std::size_t slices) const;

  IterativeProblem problem_;
  SolverNeeds::Smoothing smoothing_;
  std::optional<FourierProjectors> fourier_;
  std::optional<LineFilter> preconditioner_;
  SolverTables tables_;
  const Direction* directions_ = nullptr;
  mutable SolverMemo memo_;
};

/// See backend.hpp. It lives for one call of a method.
class HostBackend {
 public:
  /// Takes its part of `context.scratch`.
  HostBackend(const HostProblem& problem, std::size_t slices, Context& context);

  const IterativeProblem& problem() const { return host_.problem_; }
  const SolverTables& tables() const { return host_.tables_; }
  SolverMemo& memo() const { return host_.memo_; }

  void project(const ConstPlanes& images, Range subset, const Planes& sinograms) const;
  void backproject(const ConstPlanes& sinograms, Range subset, const Planes& images, bool adds = false) const;
  void precondition(const Planes& sinograms) const;
  void sum_squares(const ConstPlanes& planes, SliceNumbers sums) const;
  void denoise(const Variation& variation, const ConstPlanes& from, const Planes& to) const {
    denoise_by_variation(variation, {from, to}, context_.scratch, context_);
  }
  void smooth_planes(const Variation& variation, const VariationBox& box) const {
    methods::smooth_planes(variation, box, context_);
  }

  template <class Formula>
  void generate(const Planes& planes, const Formula& formula) const {
    for_each_line(planes, [&](std::size_t slice, std::size_t line) {
      const Formula own = formula;  // Stores cannot change a copy, so it stays in registers.
      float* const values = planes.line(slice, line);
      const std::size_t columns = planes.columns;
#pragma omp simd
      for (std::size_t column = 0; column < columns; ++column) values[column] = own(slice, line, column);
    });
  }

 private:
  void for_each_line(const ConstPlanes& planes, FunctionRef<void(std::size_t, std::size_t)> action) const {
    constexpr std::size_t task_values = 16384;
    methods::for_each_line(context_, {0, planes.slices}, planes.lines, divide_up(task_values, planes.columns),
                           action);
  }

  const HostProblem& host_;
  /// With the scratch of one operation.
  Context context_;
};

}  // namespace sinoflow::methods
