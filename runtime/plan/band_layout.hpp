#pragma once

#include "runtime/core/io_pool.hpp"
#include "runtime/core/mapping.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::inline runtime {

/// Where a store keeps each line, and what that costs. The planner and the store both count by it.
///
/// A band is the slices that the reader takes at once. It consists of pieces, one for each slice of the
/// writer that meets it. The first bands lie in memory, as they are the first to be freed; the rest in a
/// file.
struct BandLayout {
  Volume volume;
  Pattern written = Pattern::projection;
  Pattern read = Pattern::projection;
  std::size_t band_slices = 1;
  /// It may be more than there are.
  std::size_t bands_in_memory = 0;
  Pages pages = Pages::small;
  /// The ranks that fill it at once, each at a place of its own.
  std::size_t writers = 1;
  /// Of one rank's part of a store: the reader's slice of the whole at which `volume` starts.
  std::size_t origin = 0;

  bool transposes() const { return written != read; }
  std::size_t bands() const { return divide_up(volume.shape.slices(read), band_slices); }
  /// In the reader's pattern.
  Range slices_of(std::size_t band) const;
  /// In the writer's pattern: the slices that each give the band a piece.
  Range pieces_of(std::size_t band) const;
  /// The lines of a writer's slice that make up its piece.
  Range lines_of(std::size_t band) const;
  Bytes piece_bytes(std::size_t band) const { return lines_of(band).size() * volume.line_bytes(); }

  bool is_in_memory(std::size_t band) const { return band < bands_in_memory; }
  /// Where a band starts in memory. Bands and pieces follow each other without gaps.
  Bytes memory_offset(std::size_t band) const;
  Bytes memory_bytes() const;
  /// An upper bound on what is resident once that many slices have been written.
  Bytes resident_when_written(std::size_t slices) const;
  /// What can be freed, from the start of the memory on, once the reader has come to `slice`.
  Bytes freed_when_read(std::size_t slice) const;

  bool spills() const { return bands_in_memory < bands(); }
  /// Large pieces are padded for direct I/O.
  Bytes file_piece_stride(std::size_t band) const;
  Bytes file_offset(std::size_t band, std::size_t piece) const;
  Bytes file_bytes() const;
  /// Pieces are gathered here on their way to and from the file, for each request in flight.
  Bytes request_bytes() const;
  Bytes staging_bytes(const IoLimits& limits) const;
};

}  // namespace sinoflow::inline runtime
