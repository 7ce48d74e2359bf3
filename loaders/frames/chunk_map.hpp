#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/chunks.hpp"
#include "formats/arrays/samples.hpp"
#include "formats/codecs/filter_chain.hpp"
#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// A pixel of a loaded frame.
struct Corner {
  std::size_t row = 0;
  std::size_t column = 0;
};

/// A region of an array of frames in one file, cut into equal chunks. A contiguous array is one chunk.
struct ChunkedArray {
  std::string file;
  /// For messages.
  std::string name;
  SampleType sample;
  /// The frames, rows and columns of a chunk.
  Shape chunk;
  /// The axis that varies slowest in the file.
  Pattern order = Pattern::projection;
  FilterChain encoding;
  /// What is loaded of each frame, in this array's own indices.
  Crop crop;
  /// Where that goes. It is all of a loaded frame, unless the array is one of a detector's modules.
  Corner corner;
  /// Regions of the same stored array have the same number.
  std::size_t identity = 0;

  bool is_encoded() const { return !encoding.filters.empty(); }
  /// The rows of a loaded frame that it fills.
  Range loaded_rows() const { return {corner.row, corner.row + crop.rows.size()}; }
  /// Its own rows that go to these of a loaded frame.
  Range stored_rows(Range loaded) const {
    const Range shared = loaded.overlap(loaded_rows());
    if (shared.empty()) return {};
    return {crop.rows.begin + shared.begin - corner.row, crop.rows.begin + shared.end - corner.row};
  }
  /// The chunks that its own `rows` lie in, and those that the crop's columns do.
  Range chunk_rows(Range rows) const { return {rows.begin / chunk.rows, divide_up(rows.end, chunk.rows)}; }
  Range chunk_rows() const { return chunk_rows(crop.rows); }
  Range chunk_columns() const {
    return {crop.columns.begin / chunk.columns, divide_up(crop.columns.end, chunk.columns)};
  }
};

/// Where each pixel of some chosen frames lies. With it they are read without the library that wrote them.
struct ChunkMap {
  /// The chunks of one array that hold the crop of the same frames. They follow each other in `chunks`, by
  /// rows.
  struct Layer {
    std::size_t array = 0;
    std::size_t first_chunk = 0;
    /// Of those chunks, in the array.
    std::size_t first_frame = 0;
  };
  /// What one layer gives to one loaded frame.
  struct Piece {
    std::size_t frame = 0;
    std::size_t layer = 0;
    /// Its index within the layer's chunks.
    std::size_t depth = 0;
  };

  Shape shape;
  /// At least one. All are loaded as the same type.
  std::vector<ChunkedArray> arrays;
  std::vector<Layer> layers;
  std::vector<ChunkPlace> chunks;
  /// By frame. Each frame has one or more, which do not overlap.
  std::vector<Piece> pieces;
  /// Where they leave gaps, the value of the pixels there.
  std::optional<float> gap_value;

  const ChunkedArray& array_of(const Piece& piece) const { return arrays[layers[piece.layer].array]; }
};

/// Plain chunks are read straight into the window.
std::unique_ptr<Frames> frames_from(ChunkMap map);

}  // namespace sinoflow::loaders
