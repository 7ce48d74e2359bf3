#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"

namespace sinoflow {

/// The version of the layout of a saved result, in the attribute `sinoflow_format_version` of its root.
inline constexpr int saved_result_version = 1;

/// How the voxels of saved results are stored.
struct SavedFormat {
  /// The slices in a chunk. It is 1 if not given, and 0 means contiguous.
  std::optional<std::size_t> slices_per_chunk;
  /// With Blosc, which needs chunks.
  bool compressed = false;

  /// What a result leases, until its source is gone. Refuses chunks that are too large to be stored.
  Bytes staging_bytes(const Volume& volume, Pattern pattern) const;
};

/// An HDF5 file laid out as HTTomo's, in chunks of whole slices of `pattern`. It appears under `path` when it
/// is whole. `loaded` is the shape of the scan after the preview.
std::unique_ptr<Store> make_saved_result(const std::filesystem::path& path, const Volume& volume,
                                         Pattern pattern, const Shape& loaded, const SavedFormat& format,
                                         MemoryBudget& budget);

}  // namespace sinoflow
