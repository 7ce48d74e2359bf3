#pragma once

#include "loaders/frames/frames.hpp"
#include "loaders/frames/stored_axes.hpp"

namespace sinoflow::loaders {

/// The stored `frames`, which ascend, of an array in any format. Their chunks are read and decoded on the
/// workers.
std::unique_ptr<Frames> frames_from(std::unique_ptr<ChunkSource> chunks, StoredAxes axes,
                                    std::span<const std::size_t> frames, Crop crop);

}  // namespace sinoflow::loaders
