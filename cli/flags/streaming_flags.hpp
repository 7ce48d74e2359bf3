#pragma once

#include "cli/flags/option_kinds.hpp"

namespace sinoflow {

void add_convert_options(CLI::App& command, ConvertOptions& options);
void add_moments_options(CLI::App& command, MomentsOptions& options);

}  // namespace sinoflow
