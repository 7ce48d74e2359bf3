#pragma once

#include <filesystem>
#include <string>

namespace sinoflow {

/// Refuses a path that is missing, and by name the formats that are not read yet. `role` is "scan", say.
void require_hdf5(const std::filesystem::path& path, const std::string& role);

}  // namespace sinoflow
