#include "stores/scratch/file_bands.hpp"

#include <algorithm>

#include "formats/storage/checksum.hpp"
#include "stores/scratch/band_pieces.hpp"

namespace sinoflow {

FileBands::FileBands(const BandFile& bands, BulkFile::Use use, Bytes staging, MemoryBudget& budget)
    : layout_(bands.layout),
      start_(bands.start),
      file_(bands.path, "the scratch file " + bands.path.string(), use),
      staging_(budget, owners::io_staging, staging) {}

std::size_t FileBands::pieces_per_request(std::size_t band) const {
  return layout_.transposes() ? staging_.size() / layout_.file_piece_stride(band) : 1;
}

void FileBands::write(const ConstBlock& block, std::span<std::uint64_t> checksums) {
  for (std::size_t band = layout_.bands_in_memory; band < layout_.bands(); ++band) {
    const Range pieces = layout_.pieces_of(band).overlap(block.slices);
    for (std::size_t first = pieces.begin; first < pieces.end; first += pieces_per_request(band)) {
      checksums[band - layout_.bands_in_memory] +=
          write_pieces(block, band, pieces.piece(first, pieces_per_request(band)));
    }
  }
}

std::uint64_t FileBands::checksum_of(std::span<const std::byte> bytes, std::size_t band,
                                     std::size_t piece) const {
  return checksum(bytes, layout_.file_offset(band, piece));
}

std::uint64_t FileBands::write_pieces(const ConstBlock& block, std::size_t band, Range pieces) {
  if (!layout_.transposes()) {
    file_.write(offset_of(band, pieces.begin), block.slice(pieces.begin));
    return checksum_of(block.slice(pieces.begin), band, pieces.begin);
  }
  const Bytes stride = layout_.file_piece_stride(band);
  std::uint64_t sum = 0;
  for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
    const std::span<const std::byte> bytes = piece_of(block, index, layout_, band);
    sum += checksum_of(bytes, band, index);
    std::memcpy(staging_.data() + (index - pieces.begin) * stride, bytes.data(), bytes.size());
  }
  file_.write(offset_of(band, pieces.begin), staging_.bytes().first(pieces.size() * stride));
  return sum;
}

std::uint64_t FileBands::checksum_of(std::size_t band) {
  const Bytes stride = layout_.file_piece_stride(band);
  const Range all = layout_.pieces_of(band);
  std::uint64_t sum = 0;
  for (std::size_t first = all.begin; first < all.end; first += pieces_per_request(band)) {
    const Range pieces = all.piece(first, pieces_per_request(band));
    file_.read(offset_of(band, first), staging_.bytes().first(pieces.size() * stride));
    for (std::size_t index = first; index < pieces.end; ++index)
      sum += checksum_of(staging_.bytes().subspan((index - first) * stride, layout_.piece_bytes(band)), band,
                         index);
  }
  return sum;
}

void FileBands::read(const Block& block) {
  const Range bands = bands_under(block, layout_);
  for (std::size_t band = std::max(bands.begin, layout_.bands_in_memory); band < bands.end; ++band) {
    const Range pieces = pieces_wanted(block, layout_, band);
    for (std::size_t first = pieces.begin; first < pieces.end; first += pieces_per_request(band)) {
      read_pieces(block, band, pieces.piece(first, pieces_per_request(band)));
    }
  }
}

void FileBands::read_pieces(const Block& block, std::size_t band, Range pieces) {
  if (!layout_.transposes()) return file_.read(offset_of(band, pieces.begin), block.slice(pieces.begin));
  const Bytes stride = layout_.file_piece_stride(band);
  file_.read(offset_of(band, pieces.begin), staging_.bytes().first(pieces.size() * stride));
  for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
    unpack_piece(staging_.data() + (index - pieces.begin) * stride, index, layout_, band, block);
  }
}

}  // namespace sinoflow
