#pragma once

#include <cstring>

#include "runtime/core/block.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
