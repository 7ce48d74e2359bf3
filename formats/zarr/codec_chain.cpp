#include "formats/zarr/codec_chain.hpp"

#include <fmt/format.h>
#include <lz4.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/shuffle.hpp"
#include "formats/zarr/delta.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::zarr {
namespace {

/// Table n gives what a byte adds to the checksum when n more bytes follow it.
constexpr auto crc_tables = [] {
  constexpr std::uint32_t castagnoli = 0x82F63B78;
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ (crc & 1U) * castagnoli;
      table[byte] = crc;
    }
  }
  return tables;
}();

std::uint32_t crc32c(std::span<const std::byte> bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < 8; ++byte) crc ^= crc_tables[7 - byte][word >> (8 * byte) & 0xFFU];
  }
  for (const std::byte byte : bytes)
    crc = crc >> 8U ^ crc_tables[0][(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU];
  return ~crc;
}

std::optional<Framing> framing_of(const Codec& codec) {
  switch (codec.kind) {
    case Codec::Kind::gzip: return Framing::gzip;
    case Codec::Kind::zlib: return Framing::zlib;
    case Codec::Kind::blosc: return Framing::blosc;
    case Codec::Kind::zstd: return Framing::zstd;
    default: return std::nullopt;
  }
}

Bytes undo_shuffle(std::span<const std::byte> input, Bytes element, std::span<std::byte> output) {
  if (input.size() > output.size()) throw Error("it is longer than its shape allows");
  if (input.size() % element != 0) throw Error("it is not a whole number of shuffled elements");
  unshuffle(input, element, 0, input.size() / element, output.data());
  return input.size();
}

/// numcodecs writes the decoded size in four bytes, and then one block.
Bytes undo_lz4(std::span<const std::byte> input, std::span<std::byte> output) {
  std::int32_t size = 0;
  if (input.size() < sizeof size) throw Error("it is too short for an LZ4 block");
  std::memcpy(&size, input.data(), sizeof size);
  const std::span<const std::byte> block = input.subspan(sizeof size);
  if (size < 0 || size > std::ssize(output)) throw Error("it is longer than its shape allows");
  if (block.size() > INT_MAX ||
      LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()), reinterpret_cast<char*>(output.data()),
                          static_cast<int>(block.size()), size) != size) {
    throw Error("its LZ4 block cannot be decoded");
  }
  return static_cast<Bytes>(size);
}

Bytes undo(const Codec& codec, std::span<const std::byte> input, std::span<std::byte> output) {
  if (const std::optional<Framing> framing = framing_of(codec))
    return decompress_at_most(*framing, input, output);
  if (codec.kind == Codec::Kind::lz4) return undo_lz4(input, output);
  if (codec.kind == Codec::Kind::delta) return undo_delta(codec, input, output);
  return undo_shuffle(input, codec.element, output);
}

}  // namespace

std::span<const std::byte> without_checksum(std::span<const std::byte> bytes) {
  if (bytes.size() < checksum_bytes) throw Error("it is too short for its checksum");
  const std::span<const std::byte> content = bytes.first(bytes.size() - checksum_bytes);
  std::uint32_t stored = 0;
  std::memcpy(&stored, bytes.last(checksum_bytes).data(), checksum_bytes);
  if (stored != crc32c(content)) throw Error("its CRC-32C checksum does not match");
  return content;
}

void expect_decoded_size(Bytes size, Bytes expected) {
  if (size != expected)
    throw Error(
        fmt::format("it is truncated or corrupt, with {} bytes of values and not {}", size, expected));
}

CodecChain::CodecChain(std::vector<Codec> codecs, Bytes plain)
    : codecs_(std::move(codecs)), largest_stored_(plain) {
  Bytes size = plain;
  for (const Codec& codec : codecs_) {
    if (codec.kind == Codec::Kind::crc32c) size += checksum_bytes;
    if (codec.kind == Codec::Kind::delta) size = divide_up(size, codec.values.size) * codec.differences.size;
    // The quickest deflaters use fixed codes even for noise, and those have up to 9 bits for a byte.
    if (codec.kind == Codec::Kind::gzip || codec.kind == Codec::Kind::zlib) size += size / 8;
    if (framing_of(codec) || codec.kind == Codec::Kind::lz4) size = compressed_bound(size);
    largest_stored_ = std::max(largest_stored_, size);
  }
}

Bytes CodecChain::codec_bytes() const {
  Bytes most = 0;
  for (const Codec& codec : codecs_) {
    if (const auto framing = framing_of(codec))
      most = std::max(most, decompressor_bytes(*framing, largest_stored_));
  }
  return most;
}

std::size_t CodecChain::copies() const {
  return codecs_.size() - std::ranges::count(codecs_, Codec::Kind::crc32c, &Codec::kind);
}

std::span<const std::byte> CodecChain::decode(std::array<std::span<std::byte>, 2> buffers, Bytes stored,
                                              std::span<std::byte> target) const {
  std::span<const std::byte> bytes = buffers[0].first(stored);
  for (std::size_t index = codecs_.size(); index-- > 0;) {
    const Codec& codec = codecs_[index];
    if (codec.kind == Codec::Kind::crc32c) {
      bytes = without_checksum(bytes);
      continue;
    }
    const std::span<std::byte> output = index == 0 && !target.empty() ? target : buffers[1];
    bytes = output.first(undo(codec, bytes, output));
    std::swap(buffers[0], buffers[1]);
  }
  return bytes;
}

}  // namespace sinoflow::zarr
