#pragma once

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>

#include "formats/zarr/array.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::zarr {

/// The stored bytes of an array's chunks, in objects of their own or in shards. Many threads may read at
/// once.
class ChunkFiles {
 public:
  explicit ChunkFiles(Array array);

  const std::string& name() const { return array_.name; }
  const ArrayMetadata& metadata() const { return array_.metadata; }
  bool is_remote() const;

  /// The size of a shard's index, or 0.
  Bytes index_bytes() const;
  /// Of the indexes that it keeps.
  Bytes kept_bytes() const { return index_bytes() <= largest_kept ? shards_.size() * index_bytes() : 0; }

  /// A server is not asked, since that would take a request for each chunk.
  bool is_stored(const Extent& index) const;

  /// Reads a chunk from its byte `from` on, as far as `room` goes. The total is the chunk's. Nothing where it
  /// is not stored. `index_room` holds `index_bytes`, and may overlap `room`. An `Error` continues the
  /// sentence "the chunk is damaged: ...".
  std::optional<ObjectPart> read_part(const Extent& index, Bytes from, std::span<std::byte> room,
                                      std::span<std::byte> index_room) const;

  /// The same for all of it. Returns its size.
  std::optional<Bytes> read(const Extent& index, std::span<std::byte> room,
                            std::span<std::byte> index_room) const;

  /// Gives the failures of `action` the names of the chunk, its array and its file.
  template <class Action>
  auto naming_failures(const Extent& index, const Action& action) const {
    try {
      return action();
    } catch (const Error& cause) {
      throw damaged(index, cause);
    }
  }

 private:
  static constexpr Bytes largest_kept = 64_KiB;

  struct Place {
    Bytes offset = 0;
    Bytes size = 0;
    std::uint64_t version = 0;
  };

  /// A recent shard, whose index has been checked.
  struct KnownShard {
    std::mutex mutex;
    std::string key;
    std::optional<ObjectPart> object;
    /// Empty where it is too large to keep.
    std::vector<std::byte> index;
    /// Those who have waited for a failed read of the index share its failure, and do not each try again.
    std::atomic<std::size_t> failures = 0;
    std::exception_ptr failure;
  };

  std::string key_of(const Extent& index) const;
  Error damaged(const Extent& index, const Error& cause) const;
  void read_index(KnownShard& shard, const std::string& key, std::span<std::byte> room) const;
  std::optional<Place> place_in_shard(const Extent& index, std::span<std::byte> index_room) const;
  /// Of a shard that was there a moment ago.
  void read_again(const std::string& key, Place place, std::span<std::byte> room) const;

  Array array_;
  /// One chunk along each axis where there are no shards.
  Sharding sharding_;
  mutable std::vector<KnownShard> shards_;
};

}  // namespace sinoflow::inline formats::zarr
