#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/memory/scan_arrays.hpp"

namespace sinoflow::loaders {

/// Applies the loader's preview, and refuses its parameters that say where in a file something is.
ScanParts open_memory_scan(const ScanArrays& arrays, const LoaderOptions& options);

/// Of all its values.
std::uint64_t checksum_of(const ScanArrays& arrays, Workers& workers);

}  // namespace sinoflow::loaders
