// Where the values of a chunk lie as it is stored, in whatever order of axes.
#pragma once

#include "formats/zarr/metadata.hpp"

namespace sinoflow::zarr {

/// The distance between neighbours along each axis, in values.
inline Extent stored_strides(const ArrayMetadata& array) {
  Extent strides(array.chunk.size());
  std::size_t stride = 1;
  for (std::size_t place = strides.size(); place-- > 0;) {
    strides[array.order[place]] = stride;
    stride *= array.chunk[array.order[place]];
  }
  return strides;
}

inline std::size_t offset_of(const Extent& index, const Extent& strides) {
  std::size_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// Steps through a box, the last axis fastest. Returns false after its last index.
inline bool advance(Extent& index, const Extent& box) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < box[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace sinoflow::zarr
