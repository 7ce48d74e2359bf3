// The pixels of TIFF pages.
#pragma once

#include <memory>

#include "formats/arrays/chunks.hpp"
#include "formats/tiff/pages.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats::tiff {

/// What `decode_page` needs. Nothing for a page that is one run.
CodingBytes decoding_bytes(const Pages& stack, const Page& page);

/// Takes a row, its first column, and the samples from there on in this machine's byte order.
using LineTaker = FunctionRef<void(std::size_t, std::size_t, std::span<const std::byte>)>;

/// Decodes each strip or tile that holds some of these rows and columns, and hands over what it has of them.
/// It is for a page that is not one run. Many threads may call it at once, and it leaves no file open.
void decode_page(const Pages& stack, const Page& page, Range rows, Range columns,
                 std::span<std::byte> scratch, LineTaker take);

/// An array of (frames, rows, columns) in the stored type, with a frame in each chunk. It refuses pages that
/// are not complete at once.
std::unique_ptr<ChunkSource> page_source(std::shared_ptr<const Pages> pages);

}  // namespace sinoflow::inline formats::tiff
