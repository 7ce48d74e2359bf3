#pragma once

#include "formats/arrays/volume_marks.hpp"
#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/hierarchy.hpp"
#include "loaders/frames/options.hpp"

// A saved reconstruction in place of a scan. It is loaded as (y, slices, x), with its grey scale undone.

namespace sinoflow::loaders {

/// An HDF5 result of ours or of HTTomo's, or an OME-Zarr result of ours.
bool holds_volume(const Hierarchy& file);

ScanParts open_saved_volume(const Hierarchy& file, const LoaderOptions& options);

/// Each frame of `images` is a slice. `parts` has their description.
ScanParts open_slice_images(std::unique_ptr<FrameStack> images, const Value& marks,
                            const LoaderOptions& options, ScanParts parts);

}  // namespace sinoflow::loaders
