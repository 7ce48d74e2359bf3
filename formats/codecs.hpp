#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/core/bytes.hpp"

struct libdeflate_compressor;
struct libdeflate_decompressor;

namespace sinoflow {

/// Decodes zlib streams, on one thread at a time.
class Inflater {
 public:
  /// What one holds outside any buffer that it is given.
  static constexpr Bytes state_bytes = 32_KiB;

  Inflater();
  /// Returns the bytes made. Throws `Error` where the stream is damaged or does not fit.
  Bytes inflate(std::span<const std::byte> stream, std::span<std::byte> output);

 private:
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state_;
};

/// Makes zlib streams quickly rather than tightly, on one thread at a time.
class Deflater {
 public:
  Deflater();
  Bytes bound(Bytes input) const;
  /// `stream` holds the `bound` of the input. Returns the bytes made.
  Bytes deflate(std::span<const std::byte> input, std::span<std::byte> stream);

 private:
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state_;
};

/// Puts the first bytes of all elements first, then the second bytes, and so on. A remainder stays at the
/// end.
void shuffle(std::span<const std::byte> input, Bytes element, std::byte* output);

/// Undoes `shuffle` for `count` elements from the `first` on.
void unshuffle(std::span<const std::byte> shuffled, Bytes element, std::size_t first, std::size_t count,
               std::byte* output);

/// The checksum as HDF5 has it: over big-endian words, in ones' complement.
std::uint32_t fletcher32(std::span<const std::byte> bytes);

}  // namespace sinoflow
