// The library's types for the items of arrays, as h5py makes them. Call these under the lock.
#pragma once

#include <optional>

#include "formats/arrays/samples.hpp"
#include "formats/hdf5/library.hpp"

namespace sinoflow::inline formats::hdf5 {

/// A boolean is an enumeration, and a complex number a compound of "r" and "i". HDF5 has no wide text.
Handle type_of(SampleType sample, const Attempt& attempt);

/// The reverse, with any other enumeration as its integers. Nothing for a type that has no `SampleType`.
std::optional<SampleType> sample_of(hid_t type, const Attempt& attempt);

/// Whether it is an integer that leaves some of its bits unused, as for a detector of 14 bits.
bool has_padding(hid_t type);

/// As `Dataset::item_type`.
std::optional<SampleType> read_as(hid_t type, Items items, const Attempt& attempt);

/// In place: `items` has room for either type. It takes the lock itself, and only where it must.
void convert_items(hid_t type, SampleType into, std::size_t count, std::byte* items, const Attempt& attempt);

}  // namespace sinoflow::inline formats::hdf5
