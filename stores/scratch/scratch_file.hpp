#pragma once

#include <limits>
#include <mutex>
#include <vector>

#include "formats/storage/bulk_file.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow::stores {

/// Where the bands of a store that have spilled lie: one contiguous dataset in an HDF5 file.
struct BandFile {
  std::filesystem::path path;
  Bytes start = 0;
  BandLayout layout;
  /// Of each band in the file, or none where they were not recorded.
  std::vector<std::uint64_t> checksums;
};

/// Owns such a file. Its reader and whoever keeps it for a later attempt may be different threads.
///
/// It gives back the disk space of the bands that both have finished with. Deleting a large file all at once
/// can hold the run up for many seconds.
class ScratchFile {
 public:
  ScratchFile(const BandLayout& layout, const std::filesystem::path& folder);

  const BandFile& bands() const { return bands_; }
  /// For the writer to add to.
  std::span<std::uint64_t> checksums() { return bands_.checksums; }

  /// The reader has finished with the slices before this one.
  void release_before(std::size_t slice);
  /// A later attempt may need the slices from this one on. At first it needs none.
  void keep_from(std::size_t slice);

  void sync() const { temporary_.sync(); }
  void leave() { temporary_.leave(); }

 private:
  void give_space_back();

  TemporaryFile temporary_;
  BandFile bands_;
  BulkFile file_;
  std::mutex mutex_;
  std::size_t released_ = 0;
  std::size_t kept_ = std::numeric_limits<std::size_t>::max();
  /// From the start of the bands.
  Bytes freed_ = 0;
};

}  // namespace sinoflow::stores
