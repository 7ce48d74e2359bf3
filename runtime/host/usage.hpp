#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow {

/// This process's resident size, as the kernel counts it. 0 where there is no /proc.
Bytes resident_bytes();

/// The most that it has been since the program started.
Bytes peak_resident_bytes();

}  // namespace sinoflow
