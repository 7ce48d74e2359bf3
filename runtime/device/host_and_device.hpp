#pragma once

/// For maths that is written once and called from the host's loops and from kernels alike.
#ifdef __CUDACC__
#define SINOFLOW_HOST_AND_DEVICE __host__ __device__ __forceinline__
#else
#define SINOFLOW_HOST_AND_DEVICE [[gnu::always_inline]] inline
#endif
