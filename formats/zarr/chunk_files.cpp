#include "formats/zarr/chunk_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/codecs/filter_chain.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

namespace fs = std::filesystem;

/// An offset and a size.
using Entry = std::array<std::uint64_t, 2>;

/// Nothing only where the file is surely absent: a broken link must not pass for the fill value.
std::optional<Bytes> size_if_present(const fs::path& file) {
  std::error_code failure;
  const Bytes size = fs::file_size(file, failure);
  if (!failure) return size;
  std::error_code ignored;
  if (failure == std::errc::no_such_file_or_directory && !fs::is_symlink(file, ignored)) return std::nullopt;
  throw Error(fmt::format("it cannot be read: {}", failure.message()));
}

}  // namespace

ChunkFiles::ChunkFiles(Array array)
    : array_(std::move(array)),
      sharding_(metadata().sharding.value_or(Sharding{Extent(metadata().extent.size(), 1)})) {}

Bytes ChunkFiles::index_bytes() const {
  if (!metadata().sharding) return 0;
  return product(sharding_.chunks) * sizeof(Entry) + (sharding_.index_has_checksum ? checksum_bytes : 0);
}

fs::path ChunkFiles::file_of(const Extent& index) const {
  std::string key = metadata().prefixed_keys ? "c" : "";
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (!key.empty()) key += metadata().separator;
    key += std::to_string(index[axis] / sharding_.chunks[axis]);
  }
  return array_.folder / (key.empty() ? "0" : key);
}

bool ChunkFiles::is_stored(const Extent& index) const {
  const fs::path path = file_of(index);
  const std::optional<Bytes> size = size_if_present(path);
  return size && (!metadata().sharding || place_in(InputFile(path), *size, index));
}

std::optional<Bytes> ChunkFiles::read(const Extent& index, std::span<std::byte> room,
                                      std::span<std::byte> index_room) const {
  std::optional<Bytes> size;
  open(index, index_room, [&](const InputFile& file, Place place) {
    if (place.size > room.size())
      throw Error(fmt::format("it has {} bytes, more than its shape allows", place.size));
    file.read(place.offset, room.first(place.size));
    size = place.size;
  });
  return size;
}

bool ChunkFiles::open(const Extent& index, std::span<std::byte> index_room,
                      FunctionRef<void(const InputFile&, Place)> use) const {
  const fs::path path = file_of(index);
  const std::optional<Bytes> size = size_if_present(path);
  if (!size) return false;
  const InputFile file(path);
  if (sharding_.index_has_checksum) verify_index(file, *size, index, index_room);
  const std::optional<Place> place = metadata().sharding ? place_in(file, *size, index) : Place{0, *size};
  if (place) use(file, *place);
  return place.has_value();
}

Error ChunkFiles::damaged(const Extent& index, const Error& cause) const {
  return Error(fmt::format("chunk ({}) of {}, in the file {}, is damaged: {}", fmt::join(index, ", "), name(),
                           file_of(index).string(), cause.what()));
}

Bytes ChunkFiles::index_offset(Bytes file_size) const {
  if (file_size < index_bytes()) throw Error("its shard is truncated: it is too short for an index");
  return sharding_.index_at_end ? file_size - index_bytes() : 0;
}

void ChunkFiles::verify_index(const InputFile& shard, Bytes file_size, const Extent& index,
                              std::span<std::byte> room) const {
  std::size_t number = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::size_t count = sharding_.chunks[axis];
    number =
        number * divide_up(metadata().extent[axis], metadata().chunk[axis] * count) + index[axis] / count;
  }
  std::atomic<std::size_t>& slot = verified_[number % verified_.size()];
  if (slot == number + 1) return;
  shard.read(index_offset(file_size), room.first(index_bytes()));
  try {
    without_checksum(Filter::crc32c, room.first(index_bytes()));
  } catch (const Error& error) {
    throw Error(fmt::format("its shard is truncated or has a corrupt index ({})", error.what()));
  }
  slot = number + 1;
}

std::optional<ChunkFiles::Place> ChunkFiles::place_in(const InputFile& shard, Bytes file_size,
                                                      const Extent& index) const {
  std::size_t number = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    number = number * sharding_.chunks[axis] + index[axis] % sharding_.chunks[axis];
  Entry entry{};
  shard.read(index_offset(file_size) + number * sizeof entry, std::as_writable_bytes(std::span(entry)));
  if (sharding_.index_swapped) entry = {__builtin_bswap64(entry[0]), __builtin_bswap64(entry[1])};
  const auto [offset, size] = entry;
  if (~offset == 0 && ~size == 0) return std::nullopt;
  if (offset > file_size || size > file_size - offset)
    throw Error("its shard is truncated or has a corrupt index (it lies past the end)");
  return Place{offset, size};
}

}  // namespace sinoflow::inline formats::zarr
