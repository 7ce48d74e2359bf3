#pragma once

#include <cstddef>

#include "runtime/core/geometry.hpp"
#include "runtime/device/value_counts.hpp"

namespace sinoflow::inline runtime {

void convert_to_float(const void* input, DType dtype, float* output, std::size_t count);

bool are_finite(const float* values, std::size_t count);

/// Makes NaN and infinity 0, and returns what it found. A line without any is only read.
ValueCounts zero_non_finite(float* values, std::size_t count);

}  // namespace sinoflow::inline runtime
