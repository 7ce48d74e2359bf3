#pragma once

#include <atomic>

#include "engine/moments/schedule.hpp"
#include "kernels/moments/moment_kernels.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::engine::moments {

/// The decoded chunks of one array that a tile needs, as it moves along the axis: a ring of layers.
class ChunkWindow {
 public:
  ChunkWindow(const ChunkSource& array, std::size_t axis, const Schedule& schedule, MemoryBudget& budget);

  void start(const Box& tile);

  /// Makes room for the layers that reach up to `end` on the axis. Returns how many chunks are new.
  std::size_t extend_to(std::size_t end);
  /// One of those. Many threads may decode at once, and gather from earlier layers meanwhile.
  void decode(std::size_t chunk, std::span<std::byte> scratch);

  /// Those of a strip of the tile's positions: where they lie if kernels can read them there, and otherwise
  /// copied to `spare`, in rows that are `strip_stride` apart.
  Samples samples(Range strip, Range rows, double* spare) const;

  /// The chunks so far that were not stored. Each counts once, however often it was read.
  std::size_t absent_chunks() const { return absent_; }

 private:
  /// Positions that follow each other along one axis of one chunk.
  struct Run {
    /// Which chunk of a layer, and where in its first row.
    std::size_t in_layer = 0;
    std::size_t offset = 0;
    std::size_t width = 0;
  };

  Run first_run(Range positions) const;
  const std::byte* start_of(const Run& run, std::size_t row) const;
  bool is_usable_in_place(Range strip, Range rows) const;
  void gather(Range strip, Range rows, double* samples) const;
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

}  // namespace sinoflow::engine::moments
