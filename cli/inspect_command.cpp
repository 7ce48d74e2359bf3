#include "cli/commands.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {

void inspect_command(const std::filesystem::path& /*scan*/, bool /*json*/) {
  throw Error("inspect is not built yet");
}

}  // namespace sinoflow
