#include "runtime/core/version.hpp"

namespace sinoflow {

std::string_view version() { return SINOFLOW_VERSION; }

}  // namespace sinoflow
