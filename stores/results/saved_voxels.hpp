// The dataset '/data' of a saved result, in its two forms. The next section reads it back from the same file.
#pragma once

#include "formats/hdf5/writer.hpp"
#include "runtime/method/exporter.hpp"

namespace sinoflow::stores {

/// A volume cut into chunks of whole slices.
struct SliceChunks {
  Shape shape;
  DType dtype = DType::f32;
  Pattern pattern = Pattern::projection;
  /// In each chunk, or 0 for a contiguous dataset.
  std::size_t slices = 1;

  std::size_t axis() const { return pattern == Pattern::projection ? 0 : 1; }
  Extent extent() const { return {shape.angles, shape.rows, shape.columns}; }
  std::size_t thickness() const { return slices > 0 ? slices : shape.slices(pattern); }
  Bytes line_bytes() const { return shape.columns * size_of(dtype); }
  Bytes slice_bytes() const { return shape.lines(pattern) * line_bytes(); }
  Bytes chunk_bytes() const { return thickness() * slice_bytes(); }
  /// Whether a chunk keeps each of its slices in one piece. Otherwise their lines take turns.
  bool keeps_slices_whole() const { return pattern == Pattern::projection || thickness() == 1; }

  /// From the start of its chunk.
  Bytes offset_of(std::size_t slice, std::size_t line) const {
    const std::size_t depth = slice % thickness();
    return (keeps_slices_whole() ? depth * shape.lines(pattern) + line : line * thickness() + depth) *
           line_bytes();
  }
};

/// Written and read at fixed offsets, without the HDF5 library.
Bytes plain_voxels_bytes(const SliceChunks& chunks, const IoLimits& limits);
std::unique_ptr<Sink> plain_sink(const Draft& file, const SliceChunks& chunks, std::vector<ChunkPlace> places,
                                 MemoryBudget& budget);
std::unique_ptr<Source> plain_source(const Draft& file, const SliceChunks& chunks,
                                     std::vector<ChunkPlace> places, MemoryBudget& budget);

/// As HTTomo compresses them: Blosc with LZ4 at level 5, shuffled.
Bytes compressed_voxels_bytes(const SliceChunks& chunks, const IoLimits& limits);
/// Adds '/data' to what `writer` has written, and then calls `annotate`.
std::unique_ptr<Sink> compressed_sink(const Draft& file, const SliceChunks& chunks,
                                      std::unique_ptr<hdf5::Writer> writer,
                                      FunctionRef<void(hdf5::Writer&)> annotate, MemoryBudget& budget);
std::unique_ptr<Source> compressed_source(const Draft& file, const SliceChunks& chunks,
                                          std::vector<ChunkPlace> places, MemoryBudget& budget);

}  // namespace sinoflow::stores
