// Stands in for the toolkit's header of this name.
#pragma once

#include <cuda_runtime.h>

using cufftHandle = int;
using cufftReal = float;
using cufftComplex = float2;

enum cufftResult {
  CUFFT_SUCCESS = 0,
  CUFFT_INVALID_PLAN = 1,
  CUFFT_ALLOC_FAILED = 2,
  CUFFT_INVALID_VALUE = 4,
  CUFFT_EXEC_FAILED = 6,
  CUFFT_INVALID_SIZE = 8,
  CUFFT_NO_WORKSPACE = 13,
  CUFFT_NOT_SUPPORTED = 16,
};

enum cufftType { CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c };

inline constexpr int CUFFT_FORWARD = -1;
inline constexpr int CUFFT_INVERSE = 1;

cufftResult cufftCreate(cufftHandle* handle);
cufftResult cufftDestroy(cufftHandle handle);
cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* sizes, long long* input_layout,
                                long long input_stride, long long input_distance, long long* output_layout,
                                long long output_stride, long long output_distance, cufftType type,
                                long long count, std::size_t* work_bytes);
cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area);
cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream);
cufftResult cufftExecR2C(cufftHandle handle, cufftReal* input, cufftComplex* output);
cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* input, cufftReal* output);
cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* input, cufftComplex* output, int direction);
