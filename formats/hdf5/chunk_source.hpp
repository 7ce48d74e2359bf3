#pragma once

#include <memory>

#include "formats/hdf5/reader.hpp"

namespace sinoflow::inline formats::hdf5 {

/// A dataset of any rank, 0 included. One that is stored without chunks offers slabs of up to 4 MiB.
/// An enumeration is given as its integers. A virtual one is refused unless it is whole along `axis`.
std::unique_ptr<ChunkSource> chunks_of(const Dataset& dataset, Items items = Items::as_numbers,
                                       std::size_t axis = 0);

/// The same where only the values of `wanted` count, for which `survey` was made.
std::unique_ptr<ChunkSource> chunks_of(std::shared_ptr<const Reader> reader, const Selection& wanted,
                                       const Reader::Survey& survey);

/// Refuses a dataset with an index along `axis` that lacks values.
void require_written(const Dataset& dataset, std::size_t axis);

/// All values of a small dataset. Those of a list that were never written are NaN.
std::vector<double> numbers_of(const Dataset& dataset);

}  // namespace sinoflow::inline formats::hdf5
