#pragma once

#include <variant>

#include "cli/commands/commands.hpp"

namespace sinoflow {

/// What to do; or the exit status, where help, the version or a usage error has been printed.
std::variant<Invocation, int> parse_command_line(int count, const char* const* words);

}  // namespace sinoflow
