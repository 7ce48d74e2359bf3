#pragma once

#include <memory>

#include "formats/arrays/chunks.hpp"
#include "formats/tiff/pages.hpp"

namespace sinoflow::tiff {

/// An array of (frames, rows, columns) in the stored type, with a frame in each chunk. It refuses pages that
/// are not complete at once.
std::unique_ptr<ChunkSource> page_source(std::shared_ptr<const Pages> pages);

}  // namespace sinoflow::tiff
