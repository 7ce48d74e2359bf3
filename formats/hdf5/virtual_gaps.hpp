#pragma once

// Gaps between a detector's modules are the same in every frame. A gap that comes and goes is lost data,
// which the library would read as the fill value without a word.

#include "formats/hdf5/dataset.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Refuses the wanted indices along `axis` that have sources, but none for a part that others of them have.
void require_even_gaps(const Dataset& dataset, const Selection& wanted, std::size_t axis);

}  // namespace sinoflow::inline formats::hdf5
