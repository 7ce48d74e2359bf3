#pragma once

#include <filesystem>

#include "loaders/frame_scan.hpp"
#include "loaders/options.hpp"

namespace sinoflow {

/// Finds and checks the projections, darks, flats and angles of a scan in an HDF5 file.
ScanParts open_hdf5_scan(const std::filesystem::path& path, const LoaderOptions& options);

}  // namespace sinoflow
