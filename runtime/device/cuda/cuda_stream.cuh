#pragma once

#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::cuda {

/// On the calling thread's device, which has this number.
std::unique_ptr<Stream> make_stream(int device);

}  // namespace sinoflow::cuda
