#include "formats/codecs/filter_chain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "formats/codecs/compression.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

/// The checksum as HDF5 has it: over big-endian words, in ones' complement.
std::uint32_t fletcher32(std::span<const std::byte> bytes) {
  // A sum that is not zero never becomes zero: a multiple of 65535 is written as 65535.
  const auto reduced = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; };
  constexpr Bytes run = 1_MiB;  // Far too short to overflow the sums.
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (Bytes start = 0; start < bytes.size(); start += run) {
    for (Bytes at = start; at < std::min(start + run, bytes.size()); at += 2) {
      const unsigned low = at + 1 < bytes.size() ? std::to_integer<unsigned>(bytes[at + 1]) : 0;
      sum += std::to_integer<unsigned>(bytes[at]) << 8U | low;
      sum_of_sums += sum;
    }
    sum = reduced(sum);
    sum_of_sums = reduced(sum_of_sums);
  }
  return static_cast<std::uint32_t>(sum_of_sums << 16U | sum);
}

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

bool starts_with_shuffle(const FilterChain& chain) {
  return !chain.filters.empty() && chain.filters.front() == Filter::shuffle;
}

}  // namespace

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

std::span<const std::byte> without_checksum(Filter checksum, std::span<const std::byte> bytes) {
  if (bytes.size() < checksum_bytes) throw Error("it is too short for its checksum");
  const std::span<const std::byte> content = bytes.first(bytes.size() - checksum_bytes);
  std::uint32_t stored = 0;
  std::memcpy(&stored, bytes.last(checksum_bytes).data(), checksum_bytes);
  const bool is_crc = checksum == Filter::crc32c;
  if (stored != (is_crc ? crc32c(content) : fletcher32(content)))
    throw Error(fmt::format("its {} checksum does not match", is_crc ? "CRC-32C" : "Fletcher-32"));
  return content;
}

void expect_decoded_size(Bytes size, Bytes expected) {
  if (size == expected) return;
  throw Error(fmt::format("it is truncated or corrupt, with {} bytes of values and not {}", size, expected));
}

Bytes FilterChain::largest_encoded() const {
  Bytes size = chunk_bytes;
  Bytes largest = size;
  for (const AppliedFilter& filter : filters) {
    switch (filter.kind) {
      case Filter::shuffle:
      case Filter::bitshuffle: break;
      case Filter::fletcher32:
      case Filter::crc32c: size += checksum_bytes; break;
      case Filter::delta: size = divide_up(size, filter.values.size) * filter.differences.size; break;
      // The quickest deflaters use fixed codes even for noise, and those have up to 9 bits for a byte.
      case Filter::deflate:
      case Filter::gzip:
      case Filter::zlib: size = compressed_bound(size + size / 8); break;
      default: size = compressed_bound(size);
    }
    largest = std::max(largest, size);
  }
  return largest;
}

std::size_t FilterChain::copies() const {
  return filters.size() - std::ranges::count_if(filters, &AppliedFilter::is_checksum);
}

std::array<Bytes, 2> FilterChain::buffer_sizes(Bytes largest_stored) const {
  const std::size_t between_buffers = copies() - (starts_with_shuffle(*this) ? 1 : 0);
  if (between_buffers == 0) return {largest_stored, 0};
  const Bytes decoded = chunk_bytes + checksum_bytes * (filters.size() - copies());
  if (between_buffers == 1) return {largest_stored, decoded};
  // Between two codecs a chunk may be larger than at either end.
  const Bytes either = std::max(largest_stored, compressed_bound(decoded));
  return {either, either};
}

Bytes FilterChain::codec_bytes() const {
  Bytes most = 0;
  for (const AppliedFilter& filter : filters)
    most = std::max(most, filter_bytes(filter, sample_size, largest_encoded()));
  return most;
}

std::span<const std::byte> FilterChain::decode(Buffers buffers, Bytes stored, std::uint32_t skipped,
                                               std::span<std::byte> target) const {
  std::span<const std::byte> bytes = buffers[0].first(stored);
  for (std::size_t index = filters.size(); index-- > 0;) {
    if ((skipped >> index & 1U) != 0) continue;
    if (filters[index].is_checksum()) {
      bytes = without_checksum(filters[index], bytes);
      continue;
    }
    const std::span<std::byte> output = index == 0 && !target.empty() ? target : buffers[1];
    bytes = output.first(undo_filter(filters[index], sample_size, bytes, output));
    std::swap(buffers[0], buffers[1]);
  }
  return bytes;
}

void FilterChain::decode_into(std::span<std::byte> target, Buffers buffers, Bytes stored,
                              std::uint32_t skipped) const {
  const std::span<const std::byte> plain = decode(buffers, stored, skipped, target);
  expect_decoded_size(plain.size(), chunk_bytes);
  if (plain.data() != target.data()) std::ranges::copy(plain, target.begin());
}

DecodedChunk FilterChain::decode_but_shuffle(Buffers buffers, Bytes stored, std::uint32_t skipped) const {
  const bool shuffled = starts_with_shuffle(*this) && (skipped & 1U) == 0;
  const std::span<const std::byte> bytes = decode(buffers, stored, shuffled ? skipped | 1U : skipped);
  expect_decoded_size(bytes.size(), chunk_bytes);
  return {bytes, shuffled};
}

}  // namespace sinoflow::inline formats
