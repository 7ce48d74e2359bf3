// Attributes travel as JSON values. JSON has one kind of integer and one of real number, so any other type is
// noted in the attribute "_hdf5_types" of the same object, and is restored on the way back.
#pragma once

#include "formats/hdf5/objects.hpp"
#include "formats/hdf5/writer.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline formats {

/// Throws an Error that continues the sentence "it is left out: ...".
void add_attribute(Value::Map& attributes, const std::string& name, const hdf5::Contents& contents);

/// Returns a warning for each one that HDF5 cannot hold as it is.
std::vector<std::string> write_attributes(hdf5::Writer& writer, const std::string& object,
                                          const Value::Map& attributes);

}  // namespace sinoflow::inline formats
