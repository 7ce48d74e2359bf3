#pragma once

#include <atomic>

#include "cli/moments/box.hpp"
#include "cli/moments/schedule.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::moments {

/// The decoded chunks of one array that a tile needs, as it moves along the axis: a ring of layers.
class ChunkWindow {
 public:
  ChunkWindow(const ChunkSource& array, std::size_t axis, const Schedule& schedule, MemoryBudget& budget);

  void start(const Box& tile);

  /// Makes room for the layers that reach up to `end` on the axis. Returns how many chunks are new.
  std::size_t extend_to(std::size_t end);
  /// One of those. Many threads may decode at once, and gather from earlier layers meanwhile.
  void decode(std::size_t chunk, std::span<std::byte> scratch);

  /// Copies samples of a strip of the tile's positions into rows that are `strip_stride` apart.
  void gather(Range strip, Range rows, double* samples) const;

  /// The chunks so far that were not stored. Each counts once, however often it was read.
  std::size_t absent_chunks() const { return absent_; }

 private:
  std::byte* slot(std::size_t layer, std::size_t in_layer) const;

  const ChunkSource& array_;
  std::size_t axis_;
  /// Values between neighbours in a chunk, along each axis.
  Extent strides_;
  std::size_t ring_layers_;
  Bytes slot_bytes_;
  Buffer slots_;

  Box tile_;
  /// Its chunks in the first layer, and how many those are.
  Box grid_;
  std::size_t layer_chunks_ = 0;
  /// The last axis along which the tile has more than one position, if there is one.
  std::size_t run_axis_ = 0;
  Range new_layers_;
  std::atomic<std::size_t> absent_ = 0;
};

}  // namespace sinoflow::moments
