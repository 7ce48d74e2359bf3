#pragma once

#include "formats/tiff/pages.hpp"
#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Plain pages are read straight into the window by the calling thread. Others are decoded on the workers.
/// No thread has more than one file open.
std::unique_ptr<FrameStack> page_stack(std::shared_ptr<const tiff::Pages> pages);

}  // namespace sinoflow::loaders
