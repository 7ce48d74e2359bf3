#pragma once

#include <memory>

#include "formats/hdf5/dataset.hpp"
#include "runtime/arrays/chunks.hpp"

namespace sinoflow::hdf5 {

/// A dataset of any rank, 0 included. One that is stored without chunks offers slabs of up to 4 MiB.
/// An enumeration is given as its integers.
///
/// Chunks and slabs are read and decoded outside the library's lock. Only virtual, compact and external data
/// go through the library, and a virtual dataset is refused if a source is missing or incomplete.
std::unique_ptr<ChunkSource> chunks_of(const Dataset& dataset, Items items = Items::as_numbers);

/// What `chunks_of` would hand over, or nothing where it would refuse the type.
std::optional<SampleType> item_type(const Dataset& dataset, Items items);
/// False where that is another type than the dataset has, apart from the byte order.
bool is_stored_as(const Dataset& dataset, SampleType item);

}  // namespace sinoflow::hdf5
