#include "cli/commands.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {

void moments_command(const MomentsOptions& /*options*/) { throw Error("moments is not built yet"); }

}  // namespace sinoflow
