#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

enum class Filter : std::uint8_t {
  deflate,
  shuffle,
  fletcher32,
  lzf,
  blosc,
  lz4,
  zstd,
  bitshuffle,
  bitshuffle_lz4,
  bitshuffle_zstd
};

std::string_view name_of(Filter filter);

/// A filter with the one setting that a chunk may not state itself.
struct AppliedFilter {
  Filter kind = Filter::deflate;
  /// The samples in a block of bitshuffle, or 0 for its default.
  std::uint32_t block = 0;

  operator Filter() const { return kind; }
};

/// A chunk with all filters undone but, perhaps, a shuffle: that is undone only for the samples that are
/// used.
struct DecodedChunk {
  std::span<const std::byte> bytes;
  bool shuffled = false;
};

/// How the chunks of an array were encoded.
struct FilterChain {
  /// In the order in which they were applied.
  std::vector<AppliedFilter> filters;
  Bytes sample_size = 1;
  /// Decoded.
  Bytes chunk_bytes = 0;

  /// The sizes of the two buffers that `decode` needs.
  std::array<Bytes, 2> buffer_sizes(Bytes largest_stored) const;
  /// What the codecs allocate during one `decode`.
  Bytes codec_bytes() const;

  /// Decodes the `stored` bytes at the start of the first buffer. Bit n of `skipped` leaves out filter n.
  /// For a damaged chunk it throws an `Error` that continues the sentence "the chunk is damaged: ...".
  DecodedChunk decode(std::array<std::span<std::byte>, 2> buffers, Bytes stored, std::uint32_t skipped) const;
};

}  // namespace sinoflow
