#pragma once

#include <span>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

/// Puts the first bytes of all elements first, then the second bytes, and so on. A remainder stays at the
/// end.
void shuffle(std::span<const std::byte> input, Bytes element, std::byte* output);

/// Undoes `shuffle` for `count` elements from the `first` on.
void unshuffle(std::span<const std::byte> shuffled, Bytes element, std::size_t first, std::size_t count,
               std::byte* output);

/// Undoes one block of bitshuffle: `8 * element` planes, each with one bit of all `count` elements, lowest
/// first. `count` is a multiple of 8.
void join_bit_planes(const std::byte* planes, Bytes element, std::size_t count, std::byte* output);

}  // namespace sinoflow::inline formats
