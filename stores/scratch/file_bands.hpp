#pragma once

#include <cstring>

#include "runtime/core/block.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/plan/band_layout.hpp"
#include "stores/scratch/scratch_file.hpp"

namespace sinoflow::stores {

/// What slice `index` of a writer's block gives to a band.
inline std::span<const std::byte> piece_of(const ConstBlock& block, std::size_t index,
                                           const BandLayout& layout, std::size_t band) {
  return block.slice(index).subspan(layout.lines_of(band).begin * block.line_bytes(),
                                    layout.piece_bytes(band));
}

/// The pieces of a band that a reader's block needs.
inline Range pieces_wanted(const ConstBlock& block, const BandLayout& layout, std::size_t band) {
  const Range common = layout.slices_of(band).overlap(block.slices);
  return layout.transposes() && !common.empty() ? layout.pieces_of(band) : common;
}

/// The bands that a reader's block meets.
inline Range bands_under(const ConstBlock& block, const BandLayout& layout) {
  return {block.slices.begin / layout.band_slices, divide_up(block.slices.end, layout.band_slices)};
}

/// Copies what a reader's block holds of piece `index` of a band to its place there.
inline void unpack_piece(const std::byte* piece, std::size_t index, const BandLayout& layout,
                         std::size_t band, const Block& block) {
  if (!layout.transposes()) {
    std::memcpy(block.slice(index).data(), piece, layout.piece_bytes(band));
    return;
  }
  const Range in_band = layout.slices_of(band);
  const Range common = in_band.overlap(block.slices);
  const Bytes line = block.line_bytes();
  for (std::size_t slice = common.begin; slice < common.end; ++slice) {
    std::memcpy(&block.slice(slice)[index * line], piece + (slice - in_band.begin) * line, line);
  }
}

/// Moves blocks to and from the bands of a store that lie in a file.
class FileBands {
 public:
  /// A store that transposes needs `staging` for one piece at least. With more, more requests are in flight.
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
  // For a store that does not transpose, whose pieces are whole slices.
  Range slices_in_file(Range slices) const;
  template <class Byte>
  FileRun<Byte> run_of(const BasicBlock<Byte>& block, std::size_t slice) const {
    return {offset_of(slice / layout_.band_slices, slice), block.slice(slice)};
  }

  /// Cuts `pieces_of(band)` of some bands into requests, which are in flight together, each with its staging.
  void for_each_request(
      Range bands, FunctionRef<Range(std::size_t)> pieces_of,
      FunctionRef<void(std::size_t band, Range pieces, std::span<std::byte> staging)> visit) const;
  /// Visits each piece, with its band and index, while it is in the staging.
  void read_staged(Range bands, FunctionRef<Range(std::size_t)> pieces_of,
                   FunctionRef<void(std::size_t, std::size_t, const std::byte*)> visit);

  BandLayout layout_;
  Bytes start_;
  BulkFile file_;
  Buffer staging_;
};

}  // namespace sinoflow::stores
