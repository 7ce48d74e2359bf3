#include "formats/codecs/compression.hpp"

#include <blosc.h>
#include <fmt/format.h>
#include <libdeflate.h>
#define ZSTD_STATIC_LINKING_ONLY  // For the size of a context, and for decoding without a window.
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>

#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

using Codec = Compression::Codec;
using Input = std::span<const std::byte>;
using Output = std::span<std::byte>;

constexpr Bytes deflate_compressor_bytes = 1_MiB;
constexpr Bytes deflate_decompressor_bytes = 32_KiB;
/// A context, and a block that lies across two pieces.
constexpr Bytes zstd_decompressor_bytes = 320_KiB;
constexpr Bytes usual_blosc_block = 1_MiB;

Bytes zstd_compressor_bytes(int level, Bytes plain) {
  return ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(level, std::max<Bytes>(plain, 1), 0));
}

/// Two blocks: one on each side of the shuffle.
Bytes blosc_buffer_bytes(Bytes block) { return 2 * block + 8_KiB; }

Bytes compress_deflate(int level, Filter format, Input plain, Output stored) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!state) throw std::bad_alloc();
  const auto call = format != Filter::gzip ? libdeflate_zlib_compress : libdeflate_gzip_compress;
  const Bytes made = call(state.get(), plain.data(), plain.size(), stored.data(), stored.size());
  if (made == 0) throw std::logic_error("no room for a deflate stream");
  return made;
}

Bytes compress_zstd(int level, Input plain, Output stored) {
  const Bytes made = ZSTD_compress(stored.data(), stored.size(), plain.data(), plain.size(), level);
  if (ZSTD_isError(made) != 0) throw Error(fmt::format("Zstandard fails: {}", ZSTD_getErrorName(made)));
  return made;
}

Bytes compress_blosc(const Compression& compression, Input plain, Bytes element, Output stored) {
  if (plain.size() > Bytes{BLOSC_MAX_BUFFERSIZE}) {
    throw Error("Blosc cannot compress a chunk of 2 GiB or more", "Choose smaller chunks.");
  }
  const char* const inner = compression.codec == Codec::blosc_lz4 ? "lz4" : "zstd";
  const int made = blosc_compress_ctx(compression.level, BLOSC_SHUFFLE, element, plain.size(), plain.data(),
                                      stored.data(), plain.size() + BLOSC_MAX_OVERHEAD, inner, 0, 1);
  if (made <= 0) throw Error(fmt::format("Blosc fails to compress with {}, with code {}", inner, made));
  return static_cast<Bytes>(made);
}

Bytes decompress_deflate(Filter format, Input stored, Output room) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  const auto call = format != Filter::gzip ? libdeflate_zlib_decompress : libdeflate_gzip_decompress;
  Bytes made = 0;
  if (call(state.get(), stored.data(), stored.size(), room.data(), room.size(), &made) !=
      LIBDEFLATE_SUCCESS) {
    throw Error("its deflate stream cannot be decoded");
  }
  return made;
}

Bytes checked_zstd(Bytes result) {
  if (ZSTD_isError(result) != 0) {
    throw Error(fmt::format("its Zstandard frame cannot be decoded ({})", ZSTD_getErrorName(result)));
  }
  return result;
}

Bytes decompress_blosc(Input stored, Output room) {
  // Blosc believes its header, so that is checked first.
  if (stored.size() < BLOSC_MIN_HEADER_LENGTH) throw Error("it is too short for a Blosc frame");
  Bytes plain = 0;
  Bytes frame = 0;
  Bytes block = 0;
  blosc_cbuffer_sizes(stored.data(), &plain, &frame, &block);
  if (frame < BLOSC_MIN_HEADER_LENGTH) throw Error("it does not start as a frame of Blosc 1 does");
  if (frame > stored.size()) {
    throw Error(fmt::format("it has {} of the {} bytes of its Blosc frame", stored.size(), frame));
  }
  if (plain > room.size()) throw Error(fmt::format("it decodes to {} bytes, not {}", plain, room.size()));
  if (block > largest_blosc_block) {
    throw Error(
        fmt::format("its Blosc blocks have {} bytes, and the limit is {}", block, largest_blosc_block));
  }
  const int made = blosc_decompress_ctx(stored.data(), room.data(), plain, 1);
  if (made < 0) throw Error("its Blosc frame cannot be decoded");
  return static_cast<Bytes>(made);
}

}  // namespace

Bytes compressor_bytes(const Compression& compression, Bytes plain) {
  const Bytes block = std::min(plain, usual_blosc_block);
  const int level = compression.level;
  switch (compression.codec) {
    case Codec::none: return 0;
    case Codec::gzip: return deflate_compressor_bytes;
    case Codec::zstd: return zstd_compressor_bytes(level, plain);
    case Codec::blosc_lz4: return blosc_buffer_bytes(block);
    default:
      // Blosc spreads its levels over those of Zstandard.
      return blosc_buffer_bytes(block) +
             zstd_compressor_bytes(level < 8 ? 2 * level - 1 : ZSTD_maxCLevel(), block);
  }
}

Bytes decompressor_bytes(Filter format, Bytes plain) {
  if (format != Filter::zstd && format != Filter::blosc) return deflate_decompressor_bytes;
  if (format == Filter::zstd) return zstd_decompressor_bytes;
  return blosc_buffer_bytes(std::min(plain, largest_blosc_block)) + zstd_decompressor_bytes;
}

Bytes compress(const Compression& compression, Input plain, Bytes element, Output stored, Filter deflate) {
  if (stored.size() < compressed_bound(plain.size())) throw std::logic_error("no room to compress into");
  switch (compression.codec) {
    case Codec::none: std::ranges::copy(plain, stored.begin()); return plain.size();
    case Codec::gzip: return compress_deflate(compression.level, deflate, plain, stored);
    case Codec::zstd: return compress_zstd(compression.level, plain, stored);
    default: return compress_blosc(compression, plain, element, stored);
  }
}

Bytes decompress_at_most(Filter format, Input stored, Output room) {
  if (format == Filter::zstd)
    return checked_zstd(ZSTD_decompress(room.data(), room.size(), stored.data(), stored.size()));
  if (format == Filter::blosc) return decompress_blosc(stored, room);
  return decompress_deflate(format, stored, room);
}

Bytes decompress_zstd_pieces(FunctionRef<Input()> next_piece, Output room) {
  const std::unique_ptr<ZSTD_DCtx, Bytes (*)(ZSTD_DCtx*)> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!state) throw std::bad_alloc();
  // The output serves as the window, which therefore costs nothing at any size.
  checked_zstd(ZSTD_DCtx_setParameter(state.get(), ZSTD_d_stableOutBuffer, 1));
  checked_zstd(ZSTD_DCtx_setParameter(state.get(), ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX));
  ZSTD_outBuffer output{room.data(), room.size(), 0};
  Bytes awaited = 0;
  for (Input piece = next_piece(); !piece.empty(); piece = next_piece()) {
    for (ZSTD_inBuffer input{piece.data(), piece.size(), 0}; input.pos < input.size;)
      awaited = checked_zstd(ZSTD_decompressStream(state.get(), &output, &input));
  }
  if (awaited > 0) throw Error("its Zstandard frame cannot be decoded (it is truncated)");
  return output.pos;
}

void decompress(Filter format, Input stored, Output plain) {
  const Bytes made = decompress_at_most(format, stored, plain);
  if (made != plain.size()) throw Error(fmt::format("it decodes to {} bytes, not {}", made, plain.size()));
}

CodingBytes encoding_bytes(const ArrayLayout& layout, const Compression& compression) {
  if (compression.codec == Codec::none) return {};
  return {compressed_bound(layout.chunk_bytes()), compressor_bytes(compression, layout.chunk_bytes())};
}

}  // namespace sinoflow::inline formats
