#include "stores/scratch/file_bands.hpp"

#include <algorithm>

#include "formats/storage/checksum.hpp"

namespace sinoflow::stores {

FileBands::FileBands(const BandFile& bands, BulkFile::Use use, Bytes staging, MemoryBudget& budget)
    : layout_(bands.layout),
      start_(bands.start),
      file_(bands.path, "the scratch file " + bands.path.string(), use),
      staging_(budget, owners::io_staging, staging) {}

void FileBands::for_each_request(std::size_t band, Range pieces, FunctionRef<void(Range)> visit) const {
  const std::size_t most = layout_.transposes() ? staging_.size() / layout_.file_piece_stride(band) : 1;
  for (std::size_t first = pieces.begin; first < pieces.end; first += most) visit(pieces.piece(first, most));
}

void FileBands::write(const ConstBlock& block, std::span<std::uint64_t> checksums) {
  for (std::size_t band = layout_.bands_in_memory; band < layout_.bands(); ++band) {
    const Bytes stride = layout_.file_piece_stride(band);
    for_each_request(band, layout_.pieces_of(band).overlap(block.slices), [&](Range pieces) {
      for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
        const std::span<const std::byte> bytes =
            layout_.transposes() ? piece_of(block, index, layout_, band) : block.slice(index);
        checksums[band - layout_.bands_in_memory] += checksum(bytes, layout_.file_offset(band, index));
        if (!layout_.transposes()) return file_.write(offset_of(band, index), bytes);
        std::memcpy(staging_.data() + (index - pieces.begin) * stride, bytes.data(), bytes.size());
      }
      file_.write(offset_of(band, pieces.begin), staging_.bytes().first(pieces.size() * stride));
    });
  }
}

void FileBands::read_staged(std::size_t band, Range wanted,
                            FunctionRef<void(std::size_t, const std::byte*)> visit) {
  const Bytes stride = layout_.file_piece_stride(band);
  for_each_request(band, wanted, [&](Range pieces) {
    file_.read(offset_of(band, pieces.begin), staging_.bytes().first(pieces.size() * stride));
    for (std::size_t index = pieces.begin; index < pieces.end; ++index)
      visit(index, staging_.data() + (index - pieces.begin) * stride);
  });
}

std::uint64_t FileBands::checksum_of(std::size_t band) {
  std::uint64_t sum = 0;
  read_staged(band, layout_.pieces_of(band), [&](std::size_t index, const std::byte* piece) {
    sum += checksum({piece, layout_.piece_bytes(band)}, layout_.file_offset(band, index));
  });
  return sum;
}

void FileBands::read(const Block& block) {
  const Range bands = bands_under(block, layout_);
  for (std::size_t band = std::max(bands.begin, layout_.bands_in_memory); band < bands.end; ++band) {
    const Range pieces = pieces_wanted(block, layout_, band);
    if (layout_.transposes()) {
      read_staged(band, pieces, [&](std::size_t index, const std::byte* piece) {
        unpack_piece(piece, index, layout_, band, block);
      });
    } else {
      for (std::size_t index = pieces.begin; index < pieces.end; ++index)
        file_.read(offset_of(band, index), block.slice(index));
    }
  }
}

}  // namespace sinoflow::stores
