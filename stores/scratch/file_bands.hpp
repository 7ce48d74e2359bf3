#pragma once

#include "runtime/core/block.hpp"
#include "runtime/core/buffer.hpp"
#include "stores/scratch/scratch_file.hpp"

namespace sinoflow {

/// Moves blocks to and from the bands of a store that lie in a file.
class FileBands {
 public:
  /// A store that transposes needs `staging` for one piece at least.
  FileBands(const BandFile& bands, BulkFile::Use use, Bytes staging, MemoryBudget& budget);

  /// Takes the part of the block that belongs to these bands, and adds it to their `checksums`.
  void write(const ConstBlock& block, std::span<std::uint64_t> checksums);
  /// Fills the part of the block that belongs to these bands.
  void read(const Block& block);
  /// Reads a band, which needs `staging` for one piece in any store.
  std::uint64_t checksum_of(std::size_t band);

 private:
  Bytes offset_of(std::size_t band, std::size_t piece) const {
    return start_ + layout_.file_offset(band, piece);
  }
  std::uint64_t checksum_of(std::span<const std::byte> bytes, std::size_t band, std::size_t piece) const;
  /// Returns their checksum.
  std::uint64_t write_pieces(const ConstBlock& block, std::size_t band, Range pieces);
  void read_pieces(const Block& block, std::size_t band, Range pieces);
  /// How many pieces of a band one request moves.
  std::size_t pieces_per_request(std::size_t band) const;

  BandLayout layout_;
  Bytes start_;
  BulkFile file_;
  Buffer staging_;
};

}  // namespace sinoflow
