#pragma once

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Of a stack whose frames are sinograms or slices: each of them becomes a row of all frames.
std::unique_ptr<FrameStack> transposed(std::unique_ptr<FrameStack> stack);

}  // namespace sinoflow::loaders
