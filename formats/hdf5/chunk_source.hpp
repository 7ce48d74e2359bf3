#pragma once

#include <memory>

#include "formats/hdf5/dataset.hpp"
#include "runtime/arrays/chunks.hpp"

namespace sinoflow::hdf5 {

/// A numeric dataset of any rank, 0 included. One that is stored without chunks offers slabs of up to 4 MiB.
/// Booleans are given as int8, and float16 as float32.
///
/// Chunks and slabs are read and decoded outside the library's lock. Only virtual, compact and external data
/// go through the library, and a virtual dataset is refused if a source is missing or incomplete.
std::unique_ptr<ChunkSource> chunks_of(const Dataset& dataset);

/// Refuses a virtual dataset in which some index along `axis` has no source at all.
void require_mapped_along(const Dataset& dataset, std::size_t axis);

}  // namespace sinoflow::hdf5
