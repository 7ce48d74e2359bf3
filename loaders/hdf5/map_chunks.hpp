#pragma once

#include <optional>

#include "formats/hdf5/dataset.hpp"
#include "loaders/chunk_map.hpp"
#include "loaders/hierarchy/stored_axes.hpp"

namespace sinoflow {

/// Finds the chunks that hold `frames`, through any virtual datasets, and refuses frames that are not there.
/// Gives nothing where only the library can read them, as for sources that overlap or take every other row.
std::optional<ChunkMap> map_chunks(const hdf5::Dataset& dataset, StoredAxes axes,
                                   std::span<const std::size_t> frames, Crop crop);

/// Refuses stored `frames` of `dataset`, which ascend, because they hold no pixels.
[[noreturn]] void refuse_unwritten(const std::string& dataset, std::span<const std::size_t> frames);

}  // namespace sinoflow
