#pragma once

#include "tests/emulator/language/vector_types.hpp"

#define __host__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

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
