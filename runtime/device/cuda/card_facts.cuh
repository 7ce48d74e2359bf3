// What the CUDA runtime cannot tell without making a context on the card, or cannot tell at all.
#pragma once

#include <string>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime::inline cuda {

/// Of the card, or of the MIG instance. Empty where the driver does not say. The runtime has started.
std::string card_uuid(int number);
/// By all processes. It is 0 where NVML does not say.
Bytes memory_in_use(int number);

}  // namespace sinoflow::inline runtime::inline cuda
