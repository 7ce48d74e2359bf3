#pragma once

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Some neighbouring frames of `all`, which outlives the result. Nothing is copied.
std::unique_ptr<Frames> run_within(const Frames& all, Range frames);

/// Only the first `count` frames.
std::unique_ptr<FrameStack> first_frames(std::unique_ptr<FrameStack> stack, std::size_t count);

}  // namespace sinoflow::loaders
