#pragma once

#include "runtime/core/block.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/plan/band_layout.hpp"
#include "stores/bulk_file.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {

/// The bands of a store that have spilled: one contiguous dataset in an HDF5 file, which goes when they do.
class FileBands {
 public:
  FileBands(const BandLayout& layout, const std::filesystem::path& folder, MemoryBudget& budget);

  /// Takes the part of the block that belongs to these bands.
  void write(const ConstBlock& block);
  /// Fills the part of the block that belongs to these bands.
  void read(const Block& block);
  /// Frees the disk space of the bands before the reader's `slice`. Deleting a large file all at once can
  /// hold the run up for many seconds.
  void release_before(std::size_t slice);

 private:
  Bytes offset_of(std::size_t band, std::size_t piece) const {
    return start_ + layout_.file_offset(band, piece);
  }
  void write_pieces(const ConstBlock& block, std::size_t band, Range pieces);
  void read_pieces(const Block& block, std::size_t band, Range pieces);
  /// How many pieces of a band one request moves.
  std::size_t pieces_per_request(std::size_t band) const;

  const BandLayout& layout_;
  TemporaryFile temporary_;
  Bytes start_;
  BulkFile file_;
  Buffer staging_;
  /// From the start of the bands.
  Bytes freed_ = 0;
};

}  // namespace sinoflow
