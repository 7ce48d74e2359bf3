// Arrays of any rank and type, a chunk at a time, whatever their format.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/samples.hpp"

namespace sinoflow {

/// A length, or an index, for each axis. The last axis varies fastest.
using Extent = std::vector<std::size_t>;

struct ArrayLayout {
  Extent extent;
  /// What is decoded or encoded at once. Chunks at the far edges have the same size, and reach past the
  /// array.
  Extent chunk;
  /// As chunks are handed over: never `swapped`.
  SampleType sample;

  /// Opening an array has checked that this cannot overflow.
  Bytes chunk_bytes() const {
    Bytes size = sample.size;
    for (const std::size_t length : chunk) size *= length;
    return size;
  }
};

/// How chunks are compressed on writing. Blosc shuffles bytes.
struct Compression {
  enum class Codec : std::uint8_t { none, gzip, zstd, blosc_lz4, blosc_zstd };

  Codec codec = Codec::blosc_zstd;
  /// From 1 to 9.
  int level = 1;
};

/// Many threads may read at once. An array that is stored without chunks offers some that read well.
class ChunkSource {
 public:
  virtual ~ChunkSource() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  virtual const ArrayLayout& layout() const = 0;
  /// What one call of `read` needs, from the caller.
  virtual Bytes scratch_bytes() const = 0;
  /// What the codecs allocate by themselves during one call. The caller leases it.
  virtual Bytes codec_bytes() const = 0;

  /// Fills `values` with the chunk that has this index in the grid of chunks. Returns false, with the fill
  /// value in `values`, for a chunk that is not stored. Throws Error, naming the file and the chunk, for a
  /// damaged one.
  virtual bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const = 0;
};

/// Many threads may write at once, each chunk once. It leaves little in the page cache.
class ChunkSink {
 public:
  virtual ~ChunkSink() = default;

  /// `scratch` holds `encoding_bytes(layout, compression).scratch`.
  virtual void write(const Extent& index, std::span<const std::byte> values,
                     std::span<std::byte> scratch) = 0;
};

/// What one call of `ChunkSink::write` needs, as `ChunkSource` has it for reading. It is known before any
/// file is.
struct EncodingBytes {
  Bytes scratch = 0;
  Bytes codec = 0;
};

EncodingBytes encoding_bytes(const ArrayLayout& layout, const Compression& compression);

}  // namespace sinoflow
