#pragma once

#include <filesystem>
#include <memory>

#include "formats/codecs/compression.hpp"

namespace sinoflow::inline formats::tiff {

/// What one call of `write` needs. Refuses Blosc, which TIFF does not have; gzip stands for deflate.
CodingBytes stack_encoding_bytes(const ArrayLayout& layout, const Compression& compression);

/// Creates a file with a page for each frame: a BigTIFF, if it may pass 4 GiB. The layout is (frames, rows,
/// columns), with a frame in each chunk. Frames may come in any order and from many threads, and the file is
/// whole and on the disk once the last has been written. Until then, it should have a temporary name.
std::unique_ptr<ChunkSink> stack_writer(const std::filesystem::path& path, const ArrayLayout& layout,
                                        const Compression& compression);

}  // namespace sinoflow::inline formats::tiff
