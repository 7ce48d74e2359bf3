// The filters for which HDF5 itself needs a plugin: LZF, Blosc, LZ4, Zstandard and bitshuffle.
// For a damaged chunk these throw an `Error` that continues the sentence "the chunk is damaged: ...".
#pragma once

#include "formats/codecs/filter_chain.hpp"

namespace sinoflow {

/// What `stored` says that it decodes to.
Bytes declared_size(Filter filter, std::span<const std::byte> stored);

/// Returns the bytes made in `room`. `element` is the size of a sample.
Bytes undo_plugin_filter(AppliedFilter filter, Bytes element, std::span<const std::byte> stored,
                         std::span<std::byte> room);

/// What that allocates by itself, for a chunk of `plain` bytes.
Bytes plugin_filter_bytes(AppliedFilter filter, Bytes element, Bytes plain);

}  // namespace sinoflow
