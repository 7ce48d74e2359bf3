#pragma once

#include <cstdint>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

/// Where one chunk of an array lies in its file.
struct ChunkPlace {
  Bytes offset = 0;
  /// As stored. It means nothing for an array without filters, whose one chunk may be of any size.
  std::uint32_t size = 0;
  /// Bit n is set where filter n was not applied to this chunk.
  std::uint32_t skipped_filters = 0;
};

}  // namespace sinoflow
