#pragma once

#include <memory>
#include <optional>

#include "runtime/method/exporter.hpp"

namespace sinoflow::stores {

/// The version of the layout of a saved result, in the attribute `sinoflow_format_version` of its root.
inline constexpr int saved_result_version = 1;

/// How the voxels of saved results are stored.
struct SavedFormat {
  /// The slices in a chunk. It is 1 if not given, and 0 means contiguous.
  std::optional<std::size_t> slices_per_chunk;
  /// With Blosc, which needs chunks.
  bool compressed = false;

  /// Whether each slice has pages of its own in the file, so that ranks can write side by side.
  bool can_be_shared() const { return !compressed && slices_per_chunk.value_or(1) == 1; }

  /// What a sink or a source of a result leases. Refuses chunks that are too large to be stored.
  Bytes staging_bytes(const Volume& volume, Pattern pattern, const IoLimits& limits) const;
};

/// All of a file that is not voxels: HDF5's own records, the attributes and the angles.
struct SavedHeader {
  /// In bytes. With them it is checked before HDF5 opens a file that may be damaged.
  std::vector<Range> parts;
  std::uint64_t checksum = 0;
};

/// An HDF5 file laid out as HTTomo's, in chunks of whole slices of `pattern`.
struct SavedResult {
  Draft place;
  Volume volume;
  Pattern pattern = Pattern::projection;
  /// The shape of the scan after the preview.
  Shape loaded;
  SavedFormat format;

  /// Writes all but the voxels, and takes the disk space for those. A compressed file is left to its sink.
  void lay_out() const;
  /// Any number of sinks may fill a plain file. A compressed one has one, which takes all slices.
  /// Once a sink has finished, its slices are on the disk.
  std::unique_ptr<Sink> open(MemoryBudget& budget) const;
  std::unique_ptr<Source> read(MemoryBudget& budget) const;
  /// Of a file that has been laid out, or of a compressed one that is whole.
  SavedHeader header() const;
  /// Of those `parts` of the file as it is now.
  std::uint64_t checksum_of(const std::vector<Range>& parts) const;
};

}  // namespace sinoflow::stores
