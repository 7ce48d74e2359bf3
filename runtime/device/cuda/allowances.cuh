#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime::inline cuda {

// As in DeviceBackend. Both are generous: docs/gpu.md has what one card took.
Bytes host_allowance();
Bytes device_margin();

}  // namespace sinoflow::inline runtime::inline cuda
