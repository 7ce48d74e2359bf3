#include "formats/codecs/filter_chain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/plugin_filters.hpp"
#include "formats/codecs/shuffle.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

constexpr Bytes checksum_size = 4;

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

/// Returns the size without the checksum.
Bytes verify_checksum(std::span<const std::byte> bytes) {
  if (bytes.size() < checksum_size) throw Error("it is too short for its checksum");
  const Bytes size = bytes.size() - checksum_size;
  std::uint32_t stored = 0;
  for (Bytes byte = 0; byte < checksum_size; ++byte) {
    stored |= std::to_integer<std::uint32_t>(bytes[size + byte]) << (8 * byte);
  }
  if (stored != fletcher32(bytes.first(size))) throw Error("its Fletcher-32 checksum does not match");
  return size;
}

}  // namespace

std::string_view name_of(Filter filter) {
  constexpr std::array names{"deflate",    "shuffle",        "fletcher32",     "lzf", "blosc", "lz4", "zstd",
                             "bitshuffle", "bitshuffle+lz4", "bitshuffle+zstd"};
  return names.at(static_cast<std::size_t>(filter));
}

std::array<Bytes, 2> FilterChain::buffer_sizes(Bytes largest_stored) const {
  // Each of these copies the chunk from one buffer to the other.
  std::size_t copies = 0;
  for (std::size_t index = 0; index < filters.size(); ++index) {
    if (filters[index] != Filter::fletcher32 && (filters[index] != Filter::shuffle || index > 0)) ++copies;
  }
  if (copies == 0) return {largest_stored, 0};
  const Bytes decoded =
      chunk_bytes + checksum_size * std::ranges::count(filters, Filter::fletcher32, &AppliedFilter::kind);
  if (copies == 1) return {largest_stored, decoded};
  // Between two codecs a chunk may be larger than at either end.
  const Bytes either = std::max(largest_stored, compressed_bound(decoded));
  return {either, either};
}

Bytes FilterChain::codec_bytes() const {
  Bytes most = 0;
  for (const AppliedFilter filter : filters) {
    most = std::max(most, plugin_filter_bytes(filter, sample_size, compressed_bound(chunk_bytes)));
  }
  return decompressor_bytes(Framing::zlib, chunk_bytes) + most;
}

DecodedChunk FilterChain::decode(std::array<std::span<std::byte>, 2> buffers, Bytes stored,
                                 std::uint32_t skipped) const {
  auto [current, spare] = buffers;
  Bytes size = stored;
  bool shuffled = false;
  for (std::size_t index = filters.size(); index-- > 0;) {
    if ((skipped >> index & 1U) != 0) continue;
    const std::span<const std::byte> input = current.first(size);
    if (filters[index] == Filter::fletcher32) {
      size = verify_checksum(input);
    } else if (filters[index] == Filter::deflate) {
      size = decompress_at_most(Framing::zlib, input, spare);
      std::swap(current, spare);
    } else if (filters[index] != Filter::shuffle) {
      size = undo_plugin_filter(filters[index], sample_size, input, spare);
      std::swap(current, spare);
    } else if (index == 0) {
      shuffled = true;
    } else {
      if (size > spare.size()) throw Error("it is longer than its shape allows");
      const Bytes whole = round_down(size, sample_size);
      unshuffle(input, sample_size, 0, whole / sample_size, spare.data());
      std::ranges::copy(input.subspan(whole), spare.data() + whole);
      std::swap(current, spare);
    }
  }
  if (size != chunk_bytes) throw Error(fmt::format("it decodes to {} bytes, not {}", size, chunk_bytes));
  return {current.first(size), shuffled};
}

}  // namespace sinoflow
