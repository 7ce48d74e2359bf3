#include "cli/commands.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {

void convert_command(const ConvertOptions& /*options*/) { throw Error("convert is not built yet"); }

}  // namespace sinoflow
