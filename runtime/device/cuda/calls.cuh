#pragma once

#include <cuda_runtime.h>

#include "runtime/device/device.hpp"

namespace sinoflow::cuda {

/// Throws DeviceError unless `status` is success. `action` continues "failed to", as in "copy to the device".
void check(cudaError_t status, const char* action);

cudaStream_t native(Stream& stream);

}  // namespace sinoflow::cuda
