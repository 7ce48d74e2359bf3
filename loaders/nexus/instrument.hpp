#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/nexus/conventions.hpp"

namespace sinoflow::loaders {

/// Sets the pixel size, the distance and the energy: in the description as the file has them, and in the
/// acquisition where they can be converted. It refuses nothing, since most pipelines need none of them.
void read_instrument(const Hierarchy& file, const ScanPaths& paths, ScanParts& parts);

}  // namespace sinoflow::loaders
