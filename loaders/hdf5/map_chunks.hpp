#pragma once

#include <map>
#include <optional>

#include "formats/hdf5/reader.hpp"
#include "loaders/frames/chunk_map.hpp"

namespace sinoflow::loaders {

/// Makes a `ChunkMap` of the stored parts that a survey finds, whose targets are (frame, row, column).
class ChunkMapper {
 public:
  ChunkMapper(Shape shape, SampleType stored) : sample_(stored), map_{shape} {}

  void add(const hdf5::StoredChunks& source, const hdf5::Selection& part, std::span<const ChunkPlace> places);

  /// Nothing where the parts are no plain rectangles side by side, or where reading them takes more than the
  /// map tells: the library's filters, say.
  std::optional<ChunkMap> finish(const hdf5::Reader::Survey& survey, SampleType sample) &&;

 private:
  std::size_t array_for(const hdf5::StoredChunks& source, Pattern order, Crop crop, Corner corner);

  SampleType sample_;
  ChunkMap map_;
  bool is_plain_ = true;
  std::map<std::string, std::size_t> identities_;
  // Writers often map each frame by itself, so the same array and the same layer may come many times.
  std::map<std::array<std::size_t, 7>, std::size_t> arrays_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> layers_;
};

}  // namespace sinoflow::loaders
