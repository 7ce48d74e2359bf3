#include "runtime/device/cuda/allowances.cuh"

#include <cstdlib>

#include "runtime/host/sizes.hpp"

namespace sinoflow::inline runtime::inline cuda {

Bytes host_allowance() {
  const char* const size = std::getenv("SINOFLOW_EMULATED_ALLOWANCE");
  return size == nullptr ? 0 : parse_size(size);
}

Bytes device_margin() { return 0; }

}  // namespace sinoflow::inline runtime::inline cuda
