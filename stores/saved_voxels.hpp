// The dataset '/data' of a saved result, in its two forms. The next section reads it back from the same file.
#pragma once

#include <filesystem>

#include "formats/hdf5/writer.hpp"
#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"

namespace sinoflow {

/// A volume cut into chunks of whole slices.
struct SliceChunks {
  Shape shape;
  DType dtype = DType::f32;
  Pattern pattern = Pattern::projection;
  /// In each chunk, or 0 for a contiguous dataset.
  std::size_t slices = 1;

  std::size_t thickness() const { return slices > 0 ? slices : shape.slices(pattern); }
  Bytes line_bytes() const { return shape.columns * size_of(dtype); }
  Bytes chunk_bytes() const { return thickness() * shape.lines(pattern) * line_bytes(); }
  /// Whether a chunk keeps each of its slices in one piece. Otherwise their lines take turns.
  bool keeps_slices_whole() const { return pattern == Pattern::projection || thickness() == 1; }

  /// From the start of its chunk.
  Bytes offset_of(std::size_t slice, std::size_t line) const {
    const std::size_t depth = slice % thickness();
    return (keeps_slices_whole() ? depth * shape.lines(pattern) + line : line * thickness() + depth) *
           line_bytes();
  }
  /// The first of `range`, as far as they share a chunk.
  Range first_part(Range range) const {
    return range.piece(range.begin, thickness() - range.begin % thickness());
  }
};

/// The file that is being made.
struct SavedFile {
  /// It has written all but the voxels.
  std::unique_ptr<hdf5::Writer> writer;
  std::filesystem::path path;
  /// For messages.
  std::string name;
  Quantity quantity;

  /// Once '/data' exists, gives it the attributes of `quantity`.
  void annotate_voxels() const;
};

/// Once its `finish` has returned, the file is whole and on the disk.
class SavedVoxels : public Sink, public Source {};

/// Written and read at fixed offsets, without the HDF5 library.
Bytes plain_voxels_bytes(const SliceChunks& chunks);
std::unique_ptr<SavedVoxels> plain_voxels(const SavedFile& file, const SliceChunks& chunks,
                                          MemoryBudget& budget);

/// As HTTomo compresses them: Blosc with LZ4 at level 5, shuffled.
Bytes compressed_voxels_bytes(const SliceChunks& chunks);
std::unique_ptr<SavedVoxels> compressed_voxels(SavedFile file, const SliceChunks& chunks,
                                               MemoryBudget& budget);

}  // namespace sinoflow
