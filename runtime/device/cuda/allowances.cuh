#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime::inline cuda {

// As in DeviceBackend. docs/gpu.md has what an H100 took.
Bytes host_allowance();
Bytes device_margin();

}  // namespace sinoflow::inline runtime::inline cuda
