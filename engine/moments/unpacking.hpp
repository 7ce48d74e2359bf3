#pragma once

#include "loaders/frames/hierarchy.hpp"

namespace sinoflow::moments {

/// The values that those of `stored` stand for by the CF conventions: scaled and offset, and NaN where they
/// are marked as missing. `path` leads to its attributes.
std::unique_ptr<ChunkSource> unpacked(std::unique_ptr<ChunkSource> stored, const Hierarchy& file,
                                      const std::string& path);

}  // namespace sinoflow::moments
