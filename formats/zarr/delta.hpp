#pragma once

#include <span>

#include "formats/zarr/metadata.hpp"

namespace sinoflow::zarr {

/// Sums the differences that numcodecs' delta filter stores, and returns the bytes made. An `Error` continues
/// the sentence "the chunk is damaged: ...".
Bytes undo_delta(const Codec& delta, std::span<const std::byte> input, std::span<std::byte> output);

}  // namespace sinoflow::zarr
