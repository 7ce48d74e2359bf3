#pragma once

#include <filesystem>
#include <optional>

#include "engine/job/memory_run.hpp"

namespace sinoflow::engine {

/// A saved result whose slices are read on demand. It keeps no file open.
class SavedVolume {
 public:
  explicit SavedVolume(std::filesystem::path path);

  const Volume& volume() const { return volume_; }
  /// Refuses a file that has changed since.
  HeldVolume read(Range slices) const;

 private:
  std::filesystem::path path_;
  std::optional<std::uint64_t> stamp_;
  Volume volume_;
};

}  // namespace sinoflow::engine
