#pragma once

#include <filesystem>

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/hierarchy.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// Finds and checks the projections, darks, flats and angles of a scan in an HDF5 file or a Zarr store.
ScanParts open_hierarchy_scan(std::unique_ptr<Hierarchy> file, const LoaderOptions& options);

}  // namespace sinoflow::loaders
