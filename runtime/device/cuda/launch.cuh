// For *.cu files, which nvcc compiles for a card and the host's compiler for the emulated device. So a kernel
// is started by `launch`, never by chevrons.
#pragma once

#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline runtime::inline cuda {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;
/// Static and dynamic together. Every card from the P100 on has this much, and others need `allow_shared`.
inline constexpr Bytes most_shared_bytes = 48_KiB;
/// Of a grid's y and z. Its x may go up to 2^31 - 1.
inline constexpr std::size_t most_grid_rows = 65535;

struct Launch {
  dim3 grid;
  dim3 block;
  Bytes shared = 0;
};

inline unsigned blocks_for(std::size_t items, std::size_t per_block) {
  return static_cast<unsigned>(divide_up(items, per_block));
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Launch& shape, Stream& stream,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = shape.grid;
  config.blockDim = shape.block;
  config.dynamicSmemBytes = shape.shared;
  config.stream = native(stream);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel");
}

/// Lets `kernel` have more than `most_shared_bytes`, on a card from the V100 on.
template <class... Parameters>
void allow_shared(void (*kernel)(Parameters...), Bytes dynamic) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(dynamic)),
        "give a kernel its shared memory");
}

/// Of the calling thread's device.
inline std::size_t multiprocessors() {
  int device = 0;
  int count = 0;
  check(cudaGetDevice(&device), "name itself");
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device), "describe itself");
  return count;
}

/// The block's `Launch::shared` bytes, aligned to 16.
template <class T>
__device__ __forceinline__ T* dynamic_shared() {
#ifdef __CUDACC__
  extern __shared__ float4 memory[];
  return reinterpret_cast<T*>(memory);
#else
  return static_cast<T*>(emulator::dynamic_shared_memory());
#endif
}

}  // namespace sinoflow::inline runtime::inline cuda
