#pragma once

#include <filesystem>
#include <vector>

#include "formats/chunk_place.hpp"
#include "formats/filter_chain.hpp"
#include "formats/samples.hpp"
#include "loaders/frames.hpp"

namespace sinoflow {

/// An array of frames in one file, cut into equal chunks. A contiguous array is one chunk.
struct ChunkedArray {
  std::filesystem::path file;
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

  bool is_encoded() const { return !encoding.filters.empty(); }
  /// The chunks that `rows` of the crop lie in, and those that the crop's columns do.
  Range chunk_rows(Range rows) const {
    return {(crop.rows.begin + rows.begin) / chunk.rows, divide_up(crop.rows.begin + rows.end, chunk.rows)};
  }
  Range chunk_rows() const { return chunk_rows({0, crop.rows.size()}); }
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
  };
  struct Frame {
    std::size_t layer = 0;
    /// Its index within those chunks.
    std::size_t depth = 0;
  };

  /// At least one. All have a crop of the same size, and are loaded as the same type.
  std::vector<ChunkedArray> arrays;
  std::vector<Layer> layers;
  std::vector<ChunkPlace> chunks;
  std::vector<Frame> frames;
};

/// Plain chunks are read straight into the window by the calling thread. Others are decoded on the workers.
std::unique_ptr<Frames> frames_from(ChunkMap map);

}  // namespace sinoflow
