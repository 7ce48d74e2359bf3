#pragma once

#include <filesystem>
#include <memory>

#include "formats/arrays/samples.hpp"
#include "formats/zarr/metadata.hpp"

namespace sinoflow::zarr {

/// For items of a fixed size. `name` is for messages. Chunks come with the array's last axis fastest.
std::unique_ptr<ChunkSource> open_chunks(const std::filesystem::path& folder, std::string name,
                                         const ArrayMetadata& array, Items items);

}  // namespace sinoflow::zarr
