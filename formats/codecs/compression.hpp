// Whole chunks through deflate, Zstandard and Blosc. Any number of threads may call these at once.
// A `format` is gzip, zlib or its synonym deflate, zstd or blosc.
#pragma once

#include <span>

#include "formats/arrays/chunks.hpp"
#include "formats/codecs/filters.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// How chunks are compressed on writing. Blosc shuffles bytes.
struct Compression {
  enum class Codec : std::uint8_t { none, gzip, zstd, blosc_lz4, blosc_zstd };

  Codec codec = Codec::blosc_zstd;
  /// From 1 to 9.
  int level = 1;
};

/// What one call of `ChunkSink::write` needs, for HDF5 and for Zarr.
CodingBytes encoding_bytes(const ArrayLayout& layout, const Compression& compression);

/// Blosc works through a frame in blocks, which it makes 1 MiB at most unless it is told otherwise.
inline constexpr Bytes largest_blosc_block = 4_MiB;

/// The most that any codec makes of `input` bytes.
constexpr Bytes compressed_bound(Bytes input) { return input + input / 128 + 1_KiB; }

/// What `compress` and `decompress` allocate by themselves, for `plain` bytes.
Bytes compressor_bytes(const Compression& compression, Bytes plain);
Bytes decompressor_bytes(Filter format, Bytes plain);

/// Returns the bytes made in `stored`, which holds the `compressed_bound`. Blosc shuffles by `element`.
/// `deflate` says whether Codec::gzip is framed as gzip or as zlib. Codec::none copies.
Bytes compress(const Compression& compression, std::span<const std::byte> plain, Bytes element,
               std::span<std::byte> stored, Filter deflate = Filter::gzip);

/// Fills `plain` exactly, or throws an `Error` that continues the sentence "the chunk is damaged: ...".
void decompress(Filter format, std::span<const std::byte> stored, std::span<std::byte> plain);

/// The same where the size is only known not to exceed `room`. Returns the bytes made.
Bytes decompress_at_most(Filter format, std::span<const std::byte> stored, std::span<std::byte> room);

/// The same for Zstandard frames that need not be in memory at once: `next_piece` gives their bytes, and then
/// none.
Bytes decompress_zstd_pieces(FunctionRef<std::span<const std::byte>()> next_piece, std::span<std::byte> room);

}  // namespace sinoflow::inline formats
