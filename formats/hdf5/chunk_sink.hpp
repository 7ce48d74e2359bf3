#pragma once

#include <memory>

#include "formats/codecs/compression.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/storage/write_behind.hpp"

namespace sinoflow::hdf5 {

/// Writes the chunks of a dataset whose filter `declare_filter` has set. Its errors start with `what`.
std::unique_ptr<ChunkSink> sink_for(Handle dataset, const ArrayLayout& layout, const Compression& compression,
                                    WriteBehind& behind, const std::string& what);

}  // namespace sinoflow::hdf5
