#pragma once

#include <variant>

#include "cli/options.hpp"

namespace sinoflow {

inline constexpr int usage_error_status = 2;

/// What to do; or the exit status, where help, the version or a usage error has been printed.
std::variant<Invocation, int> parse_command_line(int count, const char* const* words);

}  // namespace sinoflow
