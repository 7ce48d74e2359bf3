#pragma once

#include "tests/emulator/language/vector_types.hpp"

#define __host__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

namespace sinoflow::emulator {

/// More than the padding between functions can be.
inline constexpr long least_bound_marks = 64;

template <long threads, long least_blocks = 1>
inline constexpr long bound_marks = least_bound_marks + threads;

}  // namespace sinoflow::emulator

// Only this attribute keeps any number with a function: as that many no-ops before its entry, where
// card/kernel_symbols.cpp counts them. g++ wants the sum, to turn the constant into a number.
#if defined(__x86_64__) && !defined(__clang__)
#define __launch_bounds__(...)                                                                \
  __attribute__((patchable_function_entry(::sinoflow::emulator::bound_marks<__VA_ARGS__> + 0, \
                                          ::sinoflow::emulator::bound_marks<__VA_ARGS__> + 0)))
#define SINOFLOW_EMULATES_LAUNCH_BOUNDS
#else
#define __launch_bounds__(...)
#endif

// The tags go into the symbols, where card/kernel_symbols.cpp finds them. One block runs at a time, so a
// static variable is shared by just its threads.
#define __global__ __attribute__((abi_tag("emulated_kernel")))
#define __shared__ static __attribute__((abi_tag("emulated_shared")))

// The launcher sets these whenever it turns to another thread.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;
