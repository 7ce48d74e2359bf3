#pragma once

#include "runtime/cuda/calls.cuh"

namespace sinoflow::cuda {

/// On the calling thread's device, which has this number.
std::unique_ptr<Stream> make_stream(int device);

}  // namespace sinoflow::cuda
