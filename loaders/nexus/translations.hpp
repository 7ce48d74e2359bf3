#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/nexus/conventions.hpp"

namespace sinoflow::loaders {

/// Sets the shifts and the travel of the acquisition, or its `translation_fault`, for the stored frames
/// `projections`. `parts` has its angles and its pixel size already. It refuses nothing, since only our own
/// reconstruction heeds them.
void read_translations(const Hierarchy& file, const ScanPaths& paths, std::span<const Key> keys,
                       std::span<const std::size_t> projections, ScanParts& parts);

}  // namespace sinoflow::loaders
