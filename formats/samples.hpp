#pragma once

#include "runtime/arrays/sample_type.hpp"

namespace sinoflow {

/// Turns `count` ordinary samples into values of `type.loaded()`. Neither side need be aligned.
void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values);

}  // namespace sinoflow
