#pragma once

// Reading the numbers of an array while a scan is opened. This is before any plan, so it leases nothing.

#include <vector>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::inline formats {

/// Calls `visit(index, value)` for each, a chunk at a time. The index counts with the last axis fastest.
void for_each_number(const ChunkSource& source, FunctionRef<void(std::size_t, double)> visit);

/// Of a list, or another small array.
std::vector<double> read_numbers(const ChunkSource& source);

}  // namespace sinoflow::inline formats
