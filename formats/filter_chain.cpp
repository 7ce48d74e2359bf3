#include "formats/filter_chain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/compression.hpp"
#include "formats/plugin_filters.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

constexpr Bytes checksum_size = 4;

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
  return Inflater::state_bytes + most;
}

DecodedChunk FilterChain::decode(std::array<std::span<std::byte>, 2> buffers, Bytes stored,
                                 std::uint32_t skipped, Inflater& inflater) const {
  auto [current, spare] = buffers;
  Bytes size = stored;
  bool shuffled = false;
  for (std::size_t index = filters.size(); index-- > 0;) {
    if ((skipped >> index & 1U) != 0) continue;
    const std::span<const std::byte> input = current.first(size);
    if (filters[index] == Filter::fletcher32) {
      size = verify_checksum(input);
    } else if (filters[index] == Filter::deflate) {
      size = inflater.inflate(input, spare);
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
