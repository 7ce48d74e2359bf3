#pragma once

#include <filesystem>
#include <memory>

#include "formats/arrays/samples.hpp"
#include "formats/zarr/metadata.hpp"

namespace sinoflow::zarr {

/// Hands over decoded chunks in this machine's byte order, the array's last axis fastest.
class Chunks : public ChunkSource {
 public:
  /// Whether the chunk is there, without reading it.
  virtual bool is_stored(const Extent& index) const = 0;
};

/// For items of a fixed size. `name` is for messages.
std::unique_ptr<Chunks> open_chunks(const std::filesystem::path& folder, std::string name,
                                    const ArrayMetadata& array, Items items);

}  // namespace sinoflow::zarr
