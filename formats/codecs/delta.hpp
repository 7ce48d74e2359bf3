#pragma once

#include <span>

#include "formats/arrays/sample_type.hpp"

namespace sinoflow {

/// Sums the differences that numcodecs' delta filter stores, and returns the bytes made. An `Error` continues
/// the sentence "the chunk is damaged: ...".
Bytes undo_delta(SampleType values, SampleType differences, std::span<const std::byte> input,
                 std::span<std::byte> output);

}  // namespace sinoflow
