#include "stores/file_bands.hpp"

#include <algorithm>

#include "stores/band_pieces.hpp"

namespace sinoflow {

FileBands::FileBands(const BandFile& bands, BulkFile::Use use, Bytes staging, MemoryBudget& budget)
    : layout_(bands.layout),
      start_(bands.start),
      file_(bands.path, "the scratch file " + bands.path.string(), use),
      staging_(budget, "I/O staging", staging) {}

std::size_t FileBands::pieces_per_request(std::size_t band) const {
  return layout_.transposes() ? staging_.size() / layout_.file_piece_stride(band) : 1;
}

void FileBands::write(const ConstBlock& block) {
  for (std::size_t band = layout_.bands_in_memory; band < layout_.bands(); ++band) {
    const Range pieces = layout_.pieces_of(band).overlap(block.slices);
    for (std::size_t first = pieces.begin; first < pieces.end; first += pieces_per_request(band)) {
      write_pieces(block, band, pieces.piece(first, pieces_per_request(band)));
    }
  }
}

void FileBands::write_pieces(const ConstBlock& block, std::size_t band, Range pieces) {
  if (!layout_.transposes()) return file_.write(offset_of(band, pieces.begin), block.slice(pieces.begin));
  const Bytes stride = layout_.file_piece_stride(band);
  for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
    const std::span<const std::byte> bytes = piece_of(block, index, layout_, band);
    std::memcpy(staging_.data() + (index - pieces.begin) * stride, bytes.data(), bytes.size());
  }
  file_.write(offset_of(band, pieces.begin), staging_.bytes().first(pieces.size() * stride));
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
