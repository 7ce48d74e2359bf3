#include "formats/zarr/shards.hpp"

#include <array>
#include <cstring>

#include "formats/codecs/filter_chain.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

/// Large enough that a request's delay does not count, and small enough that several fit a modest budget.
constexpr Bytes usual_shard = 8_MiB;
constexpr std::size_t most_written_chunks = 1024;

/// An offset and a size.
using ShardEntry = std::array<std::uint64_t, 2>;

Bytes index_bytes_for(std::size_t chunks) { return chunks * sizeof(ShardEntry) + checksum_bytes; }

}  // namespace

Extent shard_of(const ArrayLayout& chunks, std::size_t first_axis) {
  Extent shard = chunks.chunk;
  std::size_t room = std::clamp<std::size_t>(usual_shard / chunks.chunk_bytes(), 1, most_written_chunks);
  for (std::size_t axis = shard.size(); axis-- > first_axis;) {
    const std::size_t all = std::max<std::size_t>(divide_up(chunks.extent[axis], shard[axis]), 1);
    // Along the first axis, so that the memory does not depend on the length.
    const std::size_t count = axis == 0 ? std::min(all, room) : divide_up(all, divide_up(all, room));
    shard[axis] *= count;
    room /= count;
  }
  return shard;
}

CodingBytes shard_encoding_bytes(const ArrayLayout& shards, const Extent& inner,
                                 const Compression& compression) {
  if (inner.empty()) return encoding_bytes(shards, compression);
  const ArrayLayout chunks{shards.chunk, inner, shards.sample};
  const std::size_t count = chunks.grid().count();
  return {chunks.chunk_bytes() + index_bytes_for(count) + count * compressed_bound(chunks.chunk_bytes()) +
              index_bytes_for(count),
          encoding_bytes(chunks, compression).codec};
}

std::span<const std::byte> encode_shard(const ArrayLayout& shards, const Extent& inner,
                                        const Compression& compression, const Extent& index,
                                        std::span<const std::byte> values, std::span<std::byte> scratch) {
  const ArrayLayout chunks{shards.chunk, inner, shards.sample};
  const Box grid = chunks.grid();
  const Box used = Box::whole(shards.covered_by(index).size);
  const std::span<std::byte> gathered = scratch.first(chunks.chunk_bytes());
  const std::span<std::byte> entries = scratch.subspan(gathered.size(), index_bytes_for(grid.count()));
  const std::span<std::byte> object = scratch.subspan(gathered.size() + entries.size());
  const bool are_runs = std::equal(inner.begin() + 1, inner.end(), shards.chunk.begin() + 1);
  Bytes end = 0;
  for (std::size_t number = 0; number < grid.count(); ++number) {
    const Box box = Box::of_chunk(grid.index(number), inner);
    ShardEntry entry{~0ULL, ~0ULL};
    if (box.overlap(used).count() > 0) {
      if (!are_runs)
        copy_part(box, shards.sample.size, Box::whole(shards.chunk), values.data(), box, gathered.data());
      const std::span<const std::byte> plain =
          are_runs ? values.subspan(number * gathered.size(), gathered.size()) : gathered;
      const std::span<std::byte> room = object.subspan(end, compressed_bound(plain.size()));
      entry = {end, plain.size()};
      if (compression.codec == Compression::Codec::none) {
        std::ranges::copy(plain, room.begin());
      } else {
        entry[1] = compress(compression, plain, shards.sample.size, room);
      }
      end += entry[1];
    }
    std::memcpy(&entries[number * sizeof entry], entry.data(), sizeof entry);
  }
  const std::uint32_t checksum = crc32c(entries.first(entries.size() - checksum_bytes));
  std::memcpy(entries.last(checksum_bytes).data(), &checksum, checksum_bytes);
  std::ranges::copy(entries, object.subspan(end).begin());
  return object.first(end + entries.size());
}

}  // namespace sinoflow::inline formats::zarr
