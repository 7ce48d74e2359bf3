#pragma once

#include <array>
#include <vector>

#include "formats/codecs/filters.hpp"

// For a damaged chunk these throw an `Error` that continues the sentence "the chunk is damaged: ...".

namespace sinoflow::inline formats {

inline constexpr Bytes checksum_bytes = 4;

/// Checks the Fletcher-32 or CRC-32C with which `bytes` end, and returns them without it.
std::span<const std::byte> without_checksum(Filter checksum, std::span<const std::byte> bytes);

std::uint32_t crc32c(std::span<const std::byte> bytes);

void expect_decoded_size(Bytes size, Bytes expected);

/// A chunk with all filters undone but, perhaps, a shuffle.
struct DecodedChunk {
  std::span<const std::byte> bytes;
  bool shuffled = false;
};

/// How the chunks of an HDF5 or Zarr array were encoded.
struct FilterChain {
  /// A chunk starts in the first, and each filter but a checksum copies it to the other.
  using Buffers = std::array<std::span<std::byte>, 2>;

  /// In the order in which they were applied.
  std::vector<AppliedFilter> filters;
  Bytes sample_size = 1;
  /// Decoded.
  Bytes chunk_bytes = 0;

  /// The most that a chunk takes as stored, or between two filters.
  Bytes largest_encoded() const;
  /// The number of filters that copy the chunk.
  std::size_t copies() const;
  /// The sizes of buffers that are enough for `decode_into` and `decode_but_shuffle`.
  std::array<Bytes, 2> buffer_sizes(Bytes largest_stored) const;
  /// What the codecs allocate while they decode one chunk.
  Bytes codec_bytes() const;

  /// Decodes `stored` bytes, to any length. Bit n of `skipped` leaves out filter n. Filter 0 writes to
  /// `target` unless that is empty.
  std::span<const std::byte> decode(Buffers buffers, Bytes stored, std::uint32_t skipped = 0,
                                    std::span<std::byte> target = {}) const;
  /// Fills `target`, which has `chunk_bytes`.
  void decode_into(std::span<std::byte> target, Buffers buffers, Bytes stored,
                   std::uint32_t skipped = 0) const;
  /// Leaves a shuffle that came first to the caller, who undoes it only for the samples that are used.
  DecodedChunk decode_but_shuffle(Buffers buffers, Bytes stored, std::uint32_t skipped) const;
};

}  // namespace sinoflow::inline formats
