#pragma once

#include <string>

#include "tests/emulator/card/failure.hpp"
#include "tests/emulator/language/launch.hpp"

namespace sinoflow::emulator {

/// Throws Failure where a card would refuse the launch.
void check_limits(const cudaLaunchConfig_t& config, const Kernel& kernel, std::size_t allowed_shared);

/// Runs every thread of the grid, in an order that differs from that of the launch before. Throws Failure.
/// Only one thread of the host may be in here at a time.
void run_grid(const cudaLaunchConfig_t& config, const Kernel& kernel, int sm);

/// For the handler of a fault: ends the kernel that this thread of the host is running, if there is one.
void fail_running_kernel(const char* cause);

}  // namespace sinoflow::emulator
