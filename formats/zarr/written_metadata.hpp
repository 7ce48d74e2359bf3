// The documents that describe the nodes of a Zarr hierarchy, as we write them.
#pragma once

#include <string>
#include <vector>

#include "formats/codecs/compression.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow {

// Each is a "zarr.json", a ".zgroup" or a ".zarray", without attributes. `format` is 2 or 3.

Value::Map zarr_group_document(int format);

Value::Map zarr_array_document(int format, const ArrayLayout& layout, const Compression& compression);

/// Of an array of texts in one chunk.
Value::Map zarr_text_document(int format, const Extent& extent);

}  // namespace sinoflow
