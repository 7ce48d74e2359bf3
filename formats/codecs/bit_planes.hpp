#pragma once

#include <cstddef>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

/// Undoes one block of bitshuffle: `8 * element` planes, each with one bit of all `count` elements, lowest
/// first. `count` is a multiple of 8.
void join_bit_planes(const std::byte* planes, Bytes element, std::size_t count, std::byte* output);

}  // namespace sinoflow
