#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/memory/scan_arrays.hpp"

namespace sinoflow::loaders {

/// Those `frames` of an array, cropped.
std::unique_ptr<Frames> frames_in_memory(const FrameArray& array, std::vector<std::size_t> frames, Crop crop);

/// Applies the loader's preview, and refuses its parameters that say where in a file something is.
ScanParts open_memory_scan(const ScanArrays& arrays, const LoaderOptions& options);

}  // namespace sinoflow::loaders
