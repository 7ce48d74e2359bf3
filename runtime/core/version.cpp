#include "runtime/core/version.hpp"

namespace sinoflow::inline runtime {

std::string_view version() { return SINOFLOW_VERSION; }

}  // namespace sinoflow::inline runtime
