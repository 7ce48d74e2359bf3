#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// The files and folders in a Zarr store that are no part of it, relative to `root`. Of the groups and
/// arrays, only those whose relative paths pass `is_own_node` are.
std::vector<std::filesystem::path> foreign_files_in_zarr(const std::filesystem::path& root,
                                                         FunctionRef<bool(const std::string&)> is_own_node);

}  // namespace sinoflow::inline formats
