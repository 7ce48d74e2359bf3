#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// Reads a pipeline file, YAML or JSON, and checks all that needs no scan, but for the loader's parameters.
/// Throws Error, with the place and a mend. The registry outlives the pipeline.
Pipeline read_pipeline(const std::filesystem::path& file, const Registry& registry);

/// The same for a file's contents. `file_name` is for messages.
Pipeline parse_pipeline(std::string_view text, const std::string& file_name, const Registry& registry);

}  // namespace sinoflow
