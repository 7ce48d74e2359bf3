#pragma once

#include "runtime/core/value.hpp"
#include "runtime/core/volume.hpp"

// What is saved with a result besides its values, under the same names in every format.

namespace sinoflow::inline formats {

/// The unit and the packing under the names of the CF conventions, which readers such as xarray follow; and
/// where the volume lies. Only slices have a voxel size, which is that of each axis of `volume` in turn, or
/// with `slices_first` that of z, y and x.
Value::Map marks_of(const Volume& volume, bool slices_first);

/// Of the first slices of a volume that was saved with these `marks`. What they lack stays as it is.
void read_marks(const Value& marks, bool slices_first, Quantity& quantity, Placement& placement);

/// A TIFF's ImageDescription, with the marks both as they are and as ImageJ wants them. It is empty for a
/// volume that is no reconstruction. `pages` are those of the file.
std::string imagej_text(const Volume& volume, Pattern pattern, std::size_t pages);

/// The marks in such a text, if it is of slices; or null.
Value marks_of_slices(std::string_view imagej_text);

}  // namespace sinoflow::inline formats
