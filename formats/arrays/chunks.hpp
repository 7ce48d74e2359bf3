// Arrays of any rank and type, a chunk at a time, whatever their format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "formats/arrays/box.hpp"
#include "formats/arrays/samples.hpp"

namespace sinoflow::inline formats {

struct ArrayLayout {
  Extent extent;
  /// What is decoded or encoded at once. Chunks at the far edges have the same size, and reach past the
  /// array.
  Extent chunk;
  /// As chunks are handed over: never `swapped`.
  SampleType sample;

  /// Opening an array has checked that this cannot overflow.
  Bytes chunk_bytes() const { return product(chunk) * sample.size; }
  /// All its chunks.
  Box grid() const { return Box::whole(grid_of(extent, chunk)); }
  /// The part of the array that a chunk holds.
  Box covered_by(const Extent& index) const {
    return Box::of_chunk(index, chunk).overlap(Box::whole(extent));
  }
};

/// Where one chunk of an array lies in its file.
struct ChunkPlace {
  Bytes offset = 0;
  /// As stored. It means nothing for an array without filters, whose one chunk may be of any size.
  std::uint32_t size = 0;
  /// Bit n is set where filter n was not applied to this chunk.
  std::uint32_t skipped_filters = 0;
};

/// What decoding or encoding one chunk needs.
struct CodingBytes {
  /// From the caller.
  Bytes scratch = 0;
  /// What the codecs allocate by themselves. The caller leases it.
  Bytes codec = 0;

  /// Enough for this or the other.
  CodingBytes or_else(const CodingBytes& other) const {
    return {std::max(scratch, other.scratch), std::max(codec, other.codec)};
  }
};

/// Many threads may read at once. An array that is stored without chunks offers some that read well.
class ChunkSource {
 public:
  virtual ~ChunkSource() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  virtual const ArrayLayout& layout() const = 0;
  /// What one call of `read` needs.
  virtual CodingBytes decoding() const = 0;

  /// False where the chunk is known to be absent, without reading it.
  virtual bool is_stored(const Extent& /*index*/) const { return true; }
  /// Fills `values` with the chunk that has this index in the grid of chunks. Returns false, with the fill
  /// value in `values`, for a chunk that is not stored. Throws Error, naming the file and the chunk, for a
  /// damaged one.
  virtual bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const = 0;
};

/// Many threads may write at once, each chunk once. It leaves little in the page cache.
class ChunkSink {
 public:
  virtual ~ChunkSink() = default;

  /// The sink's format says what a call needs, before any file is made.
  virtual void write(const Extent& index, std::span<const std::byte> values,
                     std::span<std::byte> scratch) = 0;
};

}  // namespace sinoflow::inline formats
