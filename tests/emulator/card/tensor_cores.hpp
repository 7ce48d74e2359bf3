#pragma once

namespace sinoflow::emulator {

/// Before each block. It forgets the copies that nobody waited for.
void reset_tensor_cores(bool exist);

}  // namespace sinoflow::emulator
