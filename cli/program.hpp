#pragma once

#include "cli/commands/commands.hpp"

namespace sinoflow::cli {

/// All that the command does. Gives its exit status.
int run_program(int count, const char* const* words, const PythonHost& python = {});

}  // namespace sinoflow::cli
