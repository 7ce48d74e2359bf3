#pragma once

#include "loaders/frames/frames.hpp"
#include "loaders/memory/scan_arrays.hpp"

namespace sinoflow::loaders {

/// With `keeps_type`, uint8 and uint32 are loaded as they are.
std::unique_ptr<FrameStack> stack_in_memory(const FrameArray& array, bool keeps_type = false);

/// Of its shape and its values, however they lie in memory.
std::uint64_t checksum_of(const FrameArray& array, Workers& workers);

}  // namespace sinoflow::loaders
