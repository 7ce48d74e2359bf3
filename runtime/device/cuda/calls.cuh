#pragma once

#include <cuda_runtime.h>

#include "runtime/device/device.hpp"

namespace sinoflow::inline runtime::inline cuda {

/// Throws DeviceError unless `status` is success. `action` continues "failed to", as in "copy to the device".
void check(cudaError_t status, const char* action);

/// On the calling thread's device, which has this number.
std::unique_ptr<Stream> make_stream(int device);
cudaStream_t native(Stream& stream);

/// As `Stream::mark`.
void mark_method(cudaStream_t stream, const std::string& method, const ConstBlock& input,
                 const ConstBlock& output);

}  // namespace sinoflow::inline runtime::inline cuda
