#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::hdf5 {

/// Adds contiguous datasets of float64 to a file that a `Writer` has closed, and returns where the values of
/// each belong, for the caller to write. Large ones start at multiples of `io_alignment`.
std::vector<Bytes> reserve_doubles(const std::filesystem::path& file,
                                   const std::vector<std::string>& datasets, const Extent& extent);

}  // namespace sinoflow::hdf5
