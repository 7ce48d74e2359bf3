#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline runtime::inline cuda {

void mark_method(cudaStream_t /*stream*/, [[maybe_unused]] const std::string& method,
                 const ConstBlock& /*input*/, const ConstBlock& /*output*/) {
#ifdef NVTX_VERSION
  nvtxMarkA(method.c_str());
#endif
}

}  // namespace sinoflow::inline runtime::inline cuda
