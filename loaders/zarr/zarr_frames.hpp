#pragma once

#include "formats/zarr/array.hpp"
#include "loaders/frames.hpp"
#include "loaders/hierarchy/stored_axes.hpp"

namespace sinoflow {

/// The stored `frames`, which ascend. Their chunks are read and decoded on the workers.
std::unique_ptr<Frames> frames_from(std::unique_ptr<zarr::Chunks> chunks, StoredAxes axes,
                                    std::span<const std::size_t> frames, Crop crop,
                                    std::vector<std::string>& warnings);

/// `where` follows the count of chunks.
std::string absent_chunks_warning(const std::string& array, std::size_t count, const std::string& where);

}  // namespace sinoflow
