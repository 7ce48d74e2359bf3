#pragma once

#include <array>

#include "formats/zarr/metadata.hpp"

namespace sinoflow::zarr {

constexpr Bytes checksum_bytes = 4;

/// Checks the CRC-32C with which `bytes` end, and returns them without it.
std::span<const std::byte> without_checksum(std::span<const std::byte> bytes);

/// Its `Error` continues the sentence "the chunk is damaged: ...".
void expect_decoded_size(Bytes size, Bytes expected);

/// Undoes the codecs of chunks that decode to `plain` bytes at most.
class CodecChain {
 public:
  CodecChain(std::vector<Codec> codecs, Bytes plain);

  /// The most that such a chunk takes as stored, or on the way.
  Bytes largest_stored() const { return largest_stored_; }
  /// What the libraries allocate during `decode`.
  Bytes codec_bytes() const;
  /// The codecs that move the bytes from one buffer to another.
  std::size_t copies() const;
  /// Whether `decode` can put the chunk straight where it is wanted.
  bool ends_with_copy() const { return !codecs_.empty() && codecs_.front().kind != Codec::Kind::crc32c; }
  bool is_only_zstd() const { return codecs_.size() == 1 && codecs_.front().kind == Codec::Kind::zstd; }

  /// Decodes the `stored` bytes at the start of the first buffer, moving them between the two, which hold
  /// `largest_stored`. The last move goes to `target` unless that is empty. An `Error` continues the
  /// sentence "the chunk is damaged: ...".
  std::span<const std::byte> decode(std::array<std::span<std::byte>, 2> buffers, Bytes stored,
                                    std::span<std::byte> target) const;

 private:
  std::vector<Codec> codecs_;
  Bytes largest_stored_;
};

}  // namespace sinoflow::zarr
