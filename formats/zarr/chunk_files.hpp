#pragma once

#include <array>
#include <atomic>
#include <filesystem>

#include "formats/storage/input_file.hpp"
#include "formats/zarr/array.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats::zarr {

/// The stored bytes of an array's chunks, in files of their own or in shards. Many threads may read at once.
class ChunkFiles {
 public:
  struct Place {
    Bytes offset = 0;
    Bytes size = 0;
  };

  explicit ChunkFiles(Array array);

  const std::string& name() const { return array_.name; }
  const ArrayMetadata& metadata() const { return array_.metadata; }

  /// The size of a shard's index, or 0.
  Bytes index_bytes() const;
  bool is_stored(const Extent& index) const;

  /// Reads a chunk into the start of `room`, and returns its size, or nothing where it is not stored.
  /// `index_room` holds `index_bytes`, and may overlap `room`. An `Error` continues the sentence "the chunk
  /// is damaged: ...".
  std::optional<Bytes> read(const Extent& index, std::span<std::byte> room,
                            std::span<std::byte> index_room) const;

  /// Hands `use` the file of a chunk and its place there. Returns false where it is not stored.
  bool open(const Extent& index, std::span<std::byte> index_room,
            FunctionRef<void(const InputFile&, Place)> use) const;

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
  std::filesystem::path file_of(const Extent& index) const;
  Error damaged(const Extent& index, const Error& cause) const;
  Bytes index_offset(Bytes file_size) const;
  void verify_index(const InputFile& shard, Bytes file_size, const Extent& index,
                    std::span<std::byte> room) const;
  std::optional<Place> place_in(const InputFile& shard, Bytes file_size, const Extent& index) const;

  Array array_;
  /// One chunk along each axis where there are no shards.
  Sharding sharding_;
  /// Recent shards, counted from 1, whose index has its checksum: each further chunk reads only its entry.
  mutable std::array<std::atomic<std::size_t>, 1021> verified_{};
};

}  // namespace sinoflow::inline formats::zarr
