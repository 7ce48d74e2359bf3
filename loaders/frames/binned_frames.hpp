#pragma once

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Floats, each the mean of a `bin` of frames, rows and columns. What fills no bin is dropped.
std::unique_ptr<Frames> binned(std::shared_ptr<const Frames> frames, Shape bin);

}  // namespace sinoflow::loaders
