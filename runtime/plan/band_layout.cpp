#include "runtime/plan/band_layout.hpp"

#include <algorithm>

namespace sinoflow::inline runtime {
namespace {

constexpr Bytes least_padded_piece = 32_KiB;
constexpr Bytes largest_request = 1_MiB;

Bytes page_of(const BandLayout& layout) {
  return layout.pages == Pages::huge ? huge_page_size() : page_size();
}

}  // namespace

Range BandLayout::slices_of(std::size_t band) const {
  return Range{0, volume.shape.slices(read)}.piece(band * band_slices, band_slices);
}

Range BandLayout::pieces_of(std::size_t band) const {
  return transposes() ? Range{0, volume.shape.slices(written)} : slices_of(band);
}

Range BandLayout::lines_of(std::size_t band) const {
  return transposes() ? slices_of(band) : Range{0, volume.shape.lines(written)};
}

Bytes BandLayout::memory_offset(std::size_t band) const {
  return std::min(std::min(band, bands()) * band_slices, volume.shape.slices(read)) *
         volume.slice_bytes(read);
}

Bytes BandLayout::memory_bytes() const { return round_up(memory_offset(bands_in_memory), page_size()); }

Bytes BandLayout::resident_when_written(std::size_t slices) const {
  if (slices == 0 || bands() == 0) return 0;
  // A stretch that grows has a page that it only partly fills at either end.
  const Bytes ends = 2 * page_of(*this) * writers;
  if (!transposes()) {
    const Bytes filled = round_up(slices * volume.slice_bytes(written), page_of(*this));
    return std::min(memory_bytes(), filled + (writers > 1 ? ends : 0));
  }
  // Every band grows at once.
  const Bytes filled = memory_offset(bands_in_memory) / volume.shape.slices(written) * slices;
  return std::min(memory_bytes(), filled + ends * std::min(bands_in_memory, bands()));
}

Bytes BandLayout::freed_when_read(std::size_t slice) const {
  const std::size_t done = slice >= volume.shape.slices(read) ? bands() : slice / band_slices;
  if (done >= std::min(bands_in_memory, bands())) return memory_bytes();
  return round_down(memory_offset(done), page_of(*this));
}

Bytes BandLayout::file_piece_stride(std::size_t band) const {
  const Bytes piece = piece_bytes(band);
  return piece >= least_padded_piece ? round_up(piece, io_alignment) : piece;
}

Bytes BandLayout::file_offset(std::size_t band, std::size_t piece) const {
  const Bytes whole_band = pieces_of(0).size() * file_piece_stride(0);
  return (band - bands_in_memory) * whole_band + (piece - pieces_of(band).begin) * file_piece_stride(band);
}

Bytes BandLayout::file_bytes() const {
  return spills() ? file_offset(bands() - 1, pieces_of(bands() - 1).end) : 0;
}

Bytes BandLayout::request_bytes() const {
  // In one pattern a piece is a whole slice, which goes between the block and the file as it is.
  if (!spills() || !transposes()) return 0;
  const Bytes stride = file_piece_stride(0);
  return round_up(std::clamp<std::size_t>(largest_request / stride, 1, pieces_of(0).size()) * stride,
                  io_alignment);
}

// A reader and a writer are often busy at once, so each has half of the streams.
Bytes BandLayout::staging_bytes(const IoLimits& limits) const {
  return IoLimits{.waiting = limits.waiting / 2}.lanes_for(request_bytes()) * request_bytes();
}

}  // namespace sinoflow::inline runtime
