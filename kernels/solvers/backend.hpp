// A solver is written once, as a template over a *back end*: HostBackend or CudaBackend. It takes its
// planes from an arena, touches them only through the back end, and never learns a value, so on a device it
// only queues work. A back end has
//
//     problem()                               its IterativeProblem
//     tables()                                its SolverTables
//     project(images, subset, sinograms)      F; `sinograms` has `subset.size()` lines
//     backproject(sinograms, subset, images)  B; with a further `true`, the direct one adds to the images
//     precondition(sinograms)                 applies `SolverNeeds::preconditioner` in place
//     generate(planes, formula)               sets each value to `formula(slice, line, column)`
//     sum_squares(planes, numbers)            for each slice
//     denoise(variation, from, to)            which may be the same; this alone couples the slices
//     smooth_planes(variation, box)           as in denoise.hpp
//     memo()                                  a SolverMemo
//
// F and B are the problem's Fourier projectors, if it has them. Otherwise F is Joseph's, and B is
// voxel-driven with linear interpolation, and not F's transpose.
//
// All overwrite their last planes, take any number of slices up to the back end's, and give each slice the
// same bits whatever the others are. Formulas and operations are structs whose call is
// SINOFLOW_HOST_AND_DEVICE, or constexpr as that of std::plus.
#pragma once

#include <cmath>
#include <functional>

#include "kernels/projectors/problem.hpp"

namespace sinoflow::inline kernels {

/// What a solver asks of its back end, besides the projectors.
struct SolverNeeds {
  enum class Smoothing : std::uint8_t { none, slabs, planes };

  Smoothing smoothing = Smoothing::none;
  std::optional<LineFilterSpec> preconditioner;
  /// Small values count beside huge ones, so the projectors may not work in half precision.
  bool full_range = false;
};

/// One number that depends on the problem alone, kept from one call of a method to the next.
struct SolverMemo {
  /// It lies where the planes do.
  float* value = nullptr;
  bool is_known = false;
};

/// A number for each slice, as an operand. It lies where the planes do, so only functors may read it.
struct SliceNumbers {
  double* data = nullptr;

  static Bytes bytes(std::size_t slices) { return bytes_for<double>(slices); }
  static SliceNumbers take(Arena& arena, std::size_t slices) { return {arena.take<double>(slices).data()}; }

  SINOFLOW_HOST_AND_DEVICE double operator()(std::size_t slice, std::size_t /*line*/,
                                             std::size_t /*column*/) const {
    return data[slice];
  }
};

/// An operation on the values that some operands have at one place.
template <class Operation, class... Operands>
struct Applied;

template <class Operation>
struct Applied<Operation> {
  Operation operation;

  template <class... Values>
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t /*slice*/, std::size_t /*line*/,
                                            std::size_t /*column*/, Values... values) const {
    return operation(values...);
  }
};

template <class Operation, class First, class... Others>
struct Applied<Operation, First, Others...> {
  Applied(Operation operation, First first_operand, Others... other_operands)
      : first(first_operand), others{operation, other_operands...} {}

  template <class... Values>
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column,
                                            Values... values) const {
    return others(slice, line, column, values..., first(slice, line, column));
  }

  First first;
  Applied<Operation, Others...> others;
};

/// Sets each value of `result` to `operation` of the operands' values there. An operand is planes, `result`
/// among them, or SliceNumbers.
template <class Backend, class Operation, class... Operands>
void assign(Backend& backend, const Planes& result, Operation operation, Operands... operands) {
  backend.generate(result, Applied<Operation, Operands...>{operation, operands...});
}

struct Always {
  float value;
  SINOFLOW_HOST_AND_DEVICE float operator()() const { return value; }
};

struct TimesRoot {
  SINOFLOW_HOST_AND_DEVICE float operator()(float value, float weight) const { return value * sqrtf(weight); }
};

/// Applies `operation` to each ray and its weight, if the problem has weights.
template <class Backend, class Operation = std::multiplies<float>>
void weigh_rays(Backend& backend, const Planes& sinograms, Operation operation = {}) {
  const ConstPlanes weights{.data = backend.tables().ray_weights, .line_stride = 0};
  if (weights.data != nullptr) assign(backend, sinograms, operation, sinograms, weights);
}

/// Makes negative values 0, if it is on.
struct Clip {
  bool is_on = false;
  SINOFLOW_HOST_AND_DEVICE float operator()(float value) const { return is_on && value < 0 ? 0 : value; }
};

}  // namespace sinoflow::inline kernels
