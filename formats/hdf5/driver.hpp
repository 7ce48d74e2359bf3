#pragma once

#include <optional>

#include "formats/arrays/chunks.hpp"
#include "formats/hdf5/library.hpp"

// Every file is opened through a small file driver of our own: plain pread and pwrite, so the files are
// ordinary ones. It takes no file locks in any release of the library, and it can tell where a chunk lies.
// The caller holds the `Lock`.

namespace sinoflow::inline formats::hdf5 {

/// File access properties with that driver and bounded caches. Linked files inherit them.
Handle file_access();

/// Where the chunk that starts at `corner` lies in its file, or nothing if it was never written.
///
/// The library's own query walks the whole index for each chunk, which takes minutes for a long scan. So we
/// ask it to read the chunk, which is one look-up, and the driver notes the request instead of serving it.
std::optional<ChunkPlace> locate_chunk(hid_t dataset, const hsize_t* corner, const Attempt& attempt);

/// Enters a chunk in the dataset's index, and returns where the caller is to write it, without the `Lock`.
Bytes allocate_chunk(hid_t dataset, const hsize_t* corner, std::span<const std::byte> stored,
                     const Attempt& attempt);

}  // namespace sinoflow::inline formats::hdf5
