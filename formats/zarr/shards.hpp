// Writing many chunks as one object, by Zarr 3's sharding.
#pragma once

#include "formats/arrays/chunks.hpp"
#include "formats/codecs/compression.hpp"

namespace sinoflow::inline formats::zarr {

/// As many whole chunks as make a good object, gathered from the last axis on, down to `first_axis`.
Extent shard_of(const ArrayLayout& chunks, std::size_t first_axis = 0);

/// `shards` has the shard as its chunk. Without `inner`, that is a plain chunk.
CodingBytes shard_encoding_bytes(const ArrayLayout& shards, const Extent& inner,
                                 const Compression& compression);

/// Returns the object, within `scratch`: the chunks that lie in the array, and then their index.
std::span<const std::byte> encode_shard(const ArrayLayout& shards, const Extent& inner,
                                        const Compression& compression, const Extent& index,
                                        std::span<const std::byte> values, std::span<std::byte> scratch);

}  // namespace sinoflow::inline formats::zarr
