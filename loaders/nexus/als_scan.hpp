#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/hierarchy.hpp"
#include "loaders/frames/options.hpp"

// The older files of beamline 8.3.2 of the Advanced Light Source, as dxchange reads them: one group, whose
// attributes describe the scan, with a dataset for each frame.

namespace sinoflow::loaders {

/// That group, if the file has one.
std::optional<std::string> als_group(const Hierarchy& file);

ScanParts open_als_scan(const Hierarchy& file, const std::string& group, const LoaderOptions& options);

}  // namespace sinoflow::loaders
