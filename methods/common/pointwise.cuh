// The pointwise methods on the device, as steps that any kernel can apply to a value before it stores it.
#pragma once

#define SINOFLOW_POINTWISE_PART DevicePart

// Under nvcc, fmt 9 turns constexpr off, and then fails on its own checks of format strings.
#define FMT_USE_CONSTEXPR 1

#include <cstring>

#include "kernels/lines/line_threads.cuh"
#include "methods/common/pointwise.hpp"

template <class Step>
struct sinoflow::methods::Pointwise<Step, sinoflow::methods::DevicePart> {};

#include <pointwise_methods.inc>

namespace sinoflow::methods {

/// What a thread has loaded at once. A method that makes integers sets those, and any other the values.
struct ValuePack {
  float values[loads_in_flight];
  unsigned integers[loads_in_flight];
};

template <class... Steps>
struct StepList {
  template <class Step>
  static int kind_of() {
    int kind = 0;
    (void)((++kind, std::is_same_v<Step, Steps>) || ...);
    return kind;
  }

  /// Every thread takes the same branch.
  __device__ __forceinline__ static void apply(const FusedStep& step, ValuePack& pack) {
    int kind = 0;
    (void)((++kind == step.kind && (apply<typename Steps::Spec>(step, pack), true)) || ...);
  }

  template <class Spec>
  __device__ __forceinline__ static void apply(const FusedStep& step, ValuePack& pack) {
    using Functor = decltype(Spec::functor);
    Functor functor;
    memcpy(&functor, step.functor, sizeof functor);
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight; ++i) {
      if constexpr (InDoublePrecision<Functor>) {
        pack.integers[i] = static_cast<unsigned>(functor.of(static_cast<double>(pack.values[i])));
      } else if constexpr (Spec::can_make(DType::f32)) {
        pack.values[i] = functor.template of<OneLane>(pack.values[i]);
      } else {
        pack.integers[i] = static_cast<unsigned>(functor.template of<OneLane>(pack.values[i]));
      }
    }
  }
};

using PointwiseSteps = StepList<
#include <pointwise_steps.inc>
    >;

/// Takes a thread's columns of a line through `steps` to the output. Each starts as `make(get(x))`. All loops
/// but that along the line are unrolled, so that nothing needs local memory.
template <class Get, class Make>
__device__ __forceinline__ void run_fused(const LineThread& thread, const FusedSteps& steps,
                                          const Block& output, Get get, Make make) {
  constexpr unsigned apart = LineThread::threads_per_line;
  std::byte* const line =
      output.data + thread.slice * output.slice_stride + thread.line * output.columns * size_of(output.dtype);
  unsigned non_finite[FusedSteps::most]{};
  unsigned zeros[FusedSteps::most]{};
  for (std::size_t x = thread.index % apart; x < output.columns; x += loads_in_flight * apart) {
    const auto is_inside = [&](unsigned i) { return x + i * apart < output.columns; };
    decltype(get(x)) loaded[loads_in_flight];
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight; ++i) loaded[i] = get(is_inside(i) ? x + i * apart : x);
    ValuePack pack{};
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight; ++i) pack.values[i] = is_inside(i) ? make(loaded[i]) : 1;
#pragma unroll
    for (int index = 0; index < FusedSteps::most; ++index) {
      PointwiseSteps::apply(steps.steps[index], pack);
      if (steps.steps[index].value_counts == nullptr) continue;
#pragma unroll
      for (unsigned i = 0; i < loads_in_flight; ++i) {
        const bool is_finite = fabsf(pack.values[i]) < INFINITY;
        pack.values[i] = is_finite ? pack.values[i] : 0;
        non_finite[index] += is_inside(i) && !is_finite ? 1 : 0;
        zeros[index] += is_inside(i) && pack.values[i] == 0 ? 1 : 0;
      }
    }
    const auto store = [&](auto* to, const auto& from) {
#pragma unroll
      for (unsigned i = 0; i < loads_in_flight; ++i) {
        if (is_inside(i)) to[x + i * apart] = static_cast<std::remove_pointer_t<decltype(to)>>(from[i]);
      }
    };
    switch (output.dtype) {
      case DType::f32: store(reinterpret_cast<float*>(line), pack.values); break;
      case DType::u8: store(reinterpret_cast<std::uint8_t*>(line), pack.integers); break;
      case DType::u16: store(reinterpret_cast<std::uint16_t*>(line), pack.integers); break;
      case DType::u32: store(reinterpret_cast<std::uint32_t*>(line), pack.integers); break;
    }
  }
#pragma unroll
  for (int index = 0; index < FusedSteps::most; ++index) {
    ValueCounts* const counts = steps.steps[index].value_counts;
    if (non_finite[index] > 0)
      atomicAdd(&counts->non_finite, static_cast<unsigned long long>(non_finite[index]));
    if (zeros[index] > 0) atomicAdd(&counts->zeros, static_cast<unsigned long long>(zeros[index]));
  }
}

/// Calls `action` with the planes of a block that a fusing method may get.
template <class Action>
void with_fused_input(const ConstBlock& input, Action action) {
  input.dtype == DType::u16 ? action(planes_of<std::uint16_t>(input)) : action(planes_of<float>(input));
}

/// A kernel that only applies `steps`. It may work in place.
void transform_lines(const ConstBlock& input, const Block& output, const FusedSteps& steps, Stream& stream);

}  // namespace sinoflow::methods
