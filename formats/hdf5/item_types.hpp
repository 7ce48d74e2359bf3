// The library's types for the items of arrays, as h5py makes them. Call these under the lock.
#pragma once

#include <optional>

#include "formats/hdf5/library.hpp"
#include "runtime/arrays/sample_type.hpp"

namespace sinoflow::hdf5 {

/// A boolean is an enumeration, and a complex number a compound of "r" and "i". HDF5 has no wide text.
Handle type_of(SampleType sample, const Attempt& attempt);

/// The reverse, with any other enumeration as its integers. Nothing for a type that has no `SampleType`.
std::optional<SampleType> sample_of(hid_t type, const Attempt& attempt);

}  // namespace sinoflow::hdf5
