#pragma once

#include <span>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

/// Puts the first bytes of all elements first, then the second bytes, and so on. A remainder stays at the
/// end.
void shuffle(std::span<const std::byte> input, Bytes element, std::byte* output);

/// Undoes `shuffle` for `count` elements from the `first` on.
void unshuffle(std::span<const std::byte> shuffled, Bytes element, std::size_t first, std::size_t count,
               std::byte* output);

}  // namespace sinoflow
