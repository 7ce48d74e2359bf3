// How an array is cut up on its way from one chunking to another. Nothing here touches data.
#pragma once

#include "formats/arrays/chunks.hpp"

namespace sinoflow::inline formats {

/// The stored chunk, within the array, and brought to a size that is worth a file and leaves room for many.
Extent default_chunk(const ArrayLayout& stored);

/// The box of whole `chunk`s that is held at once, in at most `room` but never less than one chunk. Where
/// there is room, its sides fall between stored chunks, and it has `tasks` chunks of both kinds.
Extent choose_tile(const ArrayLayout& stored, const Extent& chunk, Bytes room, std::size_t tasks);

/// How often a stored chunk is decoded, on average.
double decodings(const ArrayLayout& stored, const Extent& tile);

/// Chunks for a copy in between, which is cheap both to make from `stored` and to make `chunk`s from.
Extent intermediate_chunk(const ArrayLayout& stored, const Extent& chunk, Bytes room);

}  // namespace sinoflow::inline formats
