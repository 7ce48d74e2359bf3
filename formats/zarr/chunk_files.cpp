#include "formats/zarr/chunk_files.hpp"

#include <fmt/ranges.h>

#include <cstring>

#include "formats/codecs/filter_chain.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

/// An offset and a size.
using Entry = std::array<std::uint64_t, 2>;

}  // namespace

ChunkFiles::ChunkFiles(Array array)
    : array_(std::move(array)),
      sharding_(metadata().sharding.value_or(Sharding{Extent(metadata().extent.size(), 1)})),
      shards_(!metadata().sharding           ? 0
              : index_bytes() > largest_kept ? 127
                                             : std::min<std::size_t>(256_KiB / index_bytes(), 127) | 1U) {}

bool ChunkFiles::is_remote() const { return is_address(array_.store->root()); }

Bytes ChunkFiles::index_bytes() const {
  if (!metadata().sharding) return 0;
  return product(sharding_.chunks) * sizeof(Entry) + (sharding_.index_has_checksum ? checksum_bytes : 0);
}

std::string ChunkFiles::key_of(const Extent& index) const {
  std::string key = metadata().prefixed_keys ? "c" : "";
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (!key.empty()) key += metadata().separator;
    key += std::to_string(index[axis] / sharding_.chunks[axis]);
  }
  return array_.prefix + (key.empty() ? "0" : key);
}

bool ChunkFiles::is_stored(const Extent& index) const {
  if (is_remote()) return true;
  return metadata().sharding ? place_in_shard(index, {}).has_value()
                             : array_.store->get(key_of(index), 0, {}).has_value();
}

std::optional<ObjectPart> ChunkFiles::read_part(const Extent& index, Bytes from, std::span<std::byte> room,
                                                std::span<std::byte> index_room) const {
  if (!metadata().sharding) return array_.store->get(key_of(index), from, room);
  const std::optional<Place> place = place_in_shard(index, index_room);
  if (!place) return std::nullopt;
  room = room.first(std::min(room.size(), place->size - std::min(from, place->size)));
  if (!room.empty()) read_again(key_of(index), {place->offset + from, room.size(), place->version}, room);
  return ObjectPart{room.size(), place->size};
}

std::optional<Bytes> ChunkFiles::read(const Extent& index, std::span<std::byte> room,
                                      std::span<std::byte> index_room) const {
  const std::optional<ObjectPart> part = read_part(index, 0, room, index_room);
  if (!part) return std::nullopt;
  if (part->total > part->size)
    throw Error(fmt::format("it has {} bytes, more than its shape allows", part->total));
  return part->size;
}

Error ChunkFiles::damaged(const Extent& index, const Error& cause) const {
  return Error(fmt::format("chunk ({}) of {}, in the file {}, is damaged: {}", fmt::join(index, ", "), name(),
                           array_.store->name_of(key_of(index)), cause.what()));
}

void ChunkFiles::read_again(const std::string& key, Place place, std::span<std::byte> room) const {
  const std::optional<ObjectPart> part = array_.store->get(key, place.offset, room);
  if (!part || part->size != place.size || part->version != place.version)
    throw Error("its shard has changed while it was read");
}

// Without room, an index that is too large to keep stays unchecked, and the shard unknown.
void ChunkFiles::read_index(KnownShard& shard, const std::string& key, std::span<std::byte> room) const {
  shard.key.clear();
  if (index_bytes() <= largest_kept) {
    shard.index.resize(index_bytes());
    room = shard.index;
  }
  room = room.first(std::min(room.size(), index_bytes()));
  shard.object = array_.store->get(key, sharding_.index_at_end ? ObjectStore::tail : 0, room);
  if (shard.object && shard.object->total < index_bytes())
    throw Error("its shard is truncated: it is too short for an index");
  if (room.empty()) return;
  try {
    if (shard.object && sharding_.index_has_checksum) without_checksum(Filter::crc32c, room);
  } catch (const Error& error) {
    throw Error(fmt::format("its shard is truncated or has a corrupt index ({})", error.what()));
  }
  shard.key = key;
}

std::optional<ChunkFiles::Place> ChunkFiles::place_in_shard(const Extent& index,
                                                            std::span<std::byte> index_room) const {
  std::size_t shard_number = 0;
  std::size_t number = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::size_t count = sharding_.chunks[axis];
    shard_number = shard_number * divide_up(metadata().extent[axis], metadata().chunk[axis] * count) +
                   index[axis] / count;
    number = number * count + index[axis] % count;
  }
  const std::string key = key_of(index);
  KnownShard& shard = shards_[shard_number % shards_.size()];
  Entry entry{};
  const io::Wait wait;
  const std::size_t failures = shard.failures;
  std::unique_lock lock(shard.mutex);
  if (shard.failures != failures) std::rethrow_exception(shard.failure);
  try {
    if (shard.key != key) read_index(shard, key, index_room);
  } catch (const Error&) {
    throw;  // It is this shard's alone.
  } catch (const std::exception&) {
    shard.failure = std::current_exception();
    ++shard.failures;
    throw;
  }
  if (!shard.object) return std::nullopt;
  const ObjectPart object = *shard.object;
  if (shard.index.empty()) {
    lock.unlock();
    const Bytes start = sharding_.index_at_end ? object.total - index_bytes() : 0;
    read_again(key, {start + number * sizeof entry, sizeof entry, object.version},
               std::as_writable_bytes(std::span(entry)));
  } else {
    std::memcpy(entry.data(), &shard.index[number * sizeof entry], sizeof entry);
  }
  if (sharding_.index_swapped) entry = {__builtin_bswap64(entry[0]), __builtin_bswap64(entry[1])};
  const auto [offset, size] = entry;
  if (~offset == 0 && ~size == 0) return std::nullopt;
  if (offset > object.total || size > object.total - offset)
    throw Error("its shard is truncated or has a corrupt index (it lies past the end)");
  return Place{offset, size, object.version};
}

}  // namespace sinoflow::inline formats::zarr
