// The instructions of sm_80 that a product on tensor cores needs. PTX's manual has the layouts, in which `g`
// is `lane / 4` and `t` is `lane % 4`. Call them only where `has_tensor_cores` holds.
#pragma once

#include <cuda_fp16.h>

#include "runtime/device/cuda/launch.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define SINOFLOW_PTX(...) asm volatile(__VA_ARGS__)
#else
#define SINOFLOW_PTX(...) __trap()
#endif

namespace sinoflow::inline runtime::inline cuda {

/// Of the code that the card runs, which may have been made for an older one.
template <class... Parameters>
bool has_tensor_cores(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "describe a kernel");
  return attributes.ptxVersion >= 80;
}

#ifdef __CUDACC__

/// Adds the product of 16 x 16 and 16 x 8 halves. `a` holds columns 2t and 2t + 1 of rows g and g + 8, then
/// the same 8 columns on. `c` holds columns 2t and 2t + 1 of row g, then of row g + 8.
__device__ __forceinline__ void multiply_add(float (&c)[4], const unsigned (&a)[4], unsigned b0,
                                             unsigned b1) {
  SINOFLOW_PTX(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/// Lanes 8i to 8i + 7 name the rows of matrix i, in shared memory. Each lane gets rows 2t and 2t + 1 of its
/// column g.
__device__ __forceinline__ void load_transposed(unsigned (&b)[4], const uint4* row) {
  SINOFLOW_PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3},[%4];"
               : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

/// Starts a copy to shared memory, of zeros unless `from` exists.
__device__ __forceinline__ void copy_or_clear(uint4* to, const uint4* from, bool exists) {
  SINOFLOW_PTX("cp.async.cg.shared.global [%0],[%1],16,%2;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(to))), "l"(from), "r"(exists ? 16 : 0));
}

__device__ __forceinline__ void commit_copies() { SINOFLOW_PTX("cp.async.commit_group;"); }

/// For those that this thread has committed.
__device__ __forceinline__ void wait_for_copies() { SINOFLOW_PTX("cp.async.wait_group 0;" ::: "memory"); }

#else

using emulator::commit_copies;
using emulator::copy_or_clear;
using emulator::load_transposed;
using emulator::multiply_add;
using emulator::wait_for_copies;

#endif

}  // namespace sinoflow::inline runtime::inline cuda

#undef SINOFLOW_PTX
