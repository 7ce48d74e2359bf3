// A scan as TIFF: scan.tif holds the projections, and darks_scan.tif, flats_scan.tif and angles_scan.txt lie
// beside it. A folder that holds just these is a scan to the loader.
#pragma once

#include "engine/convert/destination.hpp"
#include "engine/convert/scan_roles.hpp"

namespace sinoflow {

/// All four files, be they needed or not.
std::vector<std::filesystem::path> tiff_outputs(const std::filesystem::path& path);

/// It takes the arrays that `roles` names, a frame in each chunk.
std::unique_ptr<Destination> tiff_destination(const std::filesystem::path& path, ScanRoles roles,
                                              Compression compression);

/// Whether there is a file at one of those paths that no conversion has written.
bool is_foreign_side_file(const std::filesystem::path& path);

}  // namespace sinoflow
