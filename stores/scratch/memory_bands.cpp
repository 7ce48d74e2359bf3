#include "stores/scratch/memory_bands.hpp"

#include "stores/scratch/band_pieces.hpp"

namespace sinoflow {

MemoryBands::MemoryBands(const BandLayout& layout, MemoryBudget& budget)
    : layout_(layout),
      lease_(budget.lease(owners::stores, 0)),
      mapping_(layout.memory_bytes(), layout.pages) {}

std::byte* MemoryBands::piece(std::size_t band, std::size_t index) const {
  return mapping_.bytes().data() + layout_.memory_offset(band) +
         (index - layout_.pieces_of(band).begin) * layout_.piece_bytes(band);
}

void MemoryBands::write(const ConstBlock& block) {
  written_ += block.slices.size();
  lease_.resize(layout_.resident_when_written(written_));
  for (std::size_t band = 0; band < layout_.bands() && layout_.is_in_memory(band); ++band) {
    const Range pieces = layout_.pieces_of(band).overlap(block.slices);
    for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
      const std::span<const std::byte> bytes = piece_of(block, index, layout_, band);
      std::memcpy(piece(band, index), bytes.data(), bytes.size());
    }
  }
}

void MemoryBands::read(const Block& block) const {
  const Range bands = bands_under(block, layout_);
  for (std::size_t band = bands.begin; band < bands.end && layout_.is_in_memory(band); ++band) {
    const Range pieces = pieces_wanted(block, layout_, band);
    for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
      unpack_piece(piece(band, index), index, layout_, band, block);
    }
  }
}

void MemoryBands::release_before(std::size_t slice) {
  const Bytes freed = layout_.freed_when_read(slice);
  if (freed <= freed_) return;
  mapping_.discard(freed_, freed - freed_);
  freed_ = freed;
  lease_.resize(layout_.memory_bytes() - freed);
}

}  // namespace sinoflow
