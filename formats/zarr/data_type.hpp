// The names of types in both versions, and their fill values.
#pragma once

#include "formats/zarr/metadata.hpp"

namespace sinoflow::inline formats::zarr {

/// From NumPy's notation, such as "<u2". An object is taken for text: its filter says whether it is.
SampleType v2_type(const Value& dtype);
/// Its byte order is the business of a codec.
SampleType v3_type(const Value& data_type);

/// As `ArrayMetadata::fill` has it. Null is zero.
std::string fill_of(const Value& fill_value, SampleType type);

}  // namespace sinoflow::inline formats::zarr
