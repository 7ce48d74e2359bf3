#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace sinoflow::loaders {

/// Where a scan is read, `tiff` stands for image files of any format.
enum class ScanFormat : std::uint8_t { hdf5, tiff, zarr };

/// By the contents. Any other file is left for HDF5 to refuse; what is missing or is some other folder is
/// refused here. `role` is "scan", say.
ScanFormat format_of(const std::filesystem::path& path, const std::string& role);

}  // namespace sinoflow::loaders
