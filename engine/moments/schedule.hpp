#pragma once

#include "engine/moments/inputs.hpp"
#include "formats/arrays/chunk_pool.hpp"

namespace sinoflow::engine::moments {

/// How the work is divided. Positions are reduced a tile at a time, and the axis a stretch at a time.
struct Schedule {
  /// The positions whose chunks are held together. It has 1 for the axis.
  Extent block;
  /// The positions that have accumulators. It is the block, unless memory is too short for that.
  Extent tile;
  std::size_t stretch = 1;
  /// Whether the next stretch is decoded while one is added up.
  bool looks_ahead = false;
  /// The chunks that may be on their way or being decoded.
  std::size_t decoders = 1;
  std::size_t workers = 1;
  /// As `IoLimits::waiting`.
  std::size_t waiting = 0;

  IoLimits io_limits() const { return {workers, waiting}; }
};

/// The positions that a thread adds up at a time, and the distance between their rows in its memory. That is
/// no power of two, so that the rows do not compete for the same lines of the cache.
inline constexpr std::size_t widest_strip = 1024;
inline constexpr std::size_t strip_stride = widest_strip + 8;

/// How many chunks of one array are held, along each axis.
Extent chunks_held(const ChunkSource& array, std::size_t axis, const Schedule& schedule);
Bytes slot_bytes(const ChunkSource& array);
WorkspaceNeeds decoder_needs(const Inputs& inputs);
/// Of one worker.
Bytes strip_bytes(const Inputs& inputs);

Bytes leased_bytes(const Inputs& inputs, const Schedule& schedule);

Schedule smallest_schedule(const Inputs& inputs, std::size_t threads);
/// The smallest in which no chunk is read twice.
Schedule single_reading_schedule(const Inputs& inputs, std::size_t threads);
/// It takes no more of `leasable` than makes it faster. The smallest must fit.
Schedule fit_schedule(const Inputs& inputs, const IoLimits& limits, Bytes leasable);

}  // namespace sinoflow::engine::moments
