#pragma once

#include <filesystem>

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// A file that starts as TIFF does, or a folder with `.tif` or `.tiff` files.
bool is_tiff(const std::filesystem::path& path);

ScanParts open_tiff_scan(const std::filesystem::path& path, const LoaderOptions& options);

/// The darks or flats in `options.file`, which is TIFF. Of a folder with names that start with the noun, only
/// those.
std::unique_ptr<FrameStack> tiff_references(const ReferenceOptions& options,
                                            std::vector<std::string>& warnings);

/// How many angles the loader must be given, or nothing where the names of the files hold them.
std::optional<std::size_t> tiff_angles_needed(const std::filesystem::path& path);

}  // namespace sinoflow::loaders
