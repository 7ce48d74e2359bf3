#pragma once

#include "loaders/frame_scan.hpp"
#include "loaders/hierarchy/hierarchy.hpp"
#include "loaders/keys.hpp"
#include "loaders/options.hpp"

namespace sinoflow {

/// One for each frame of `stack`.
std::vector<Key> read_keys(const Hierarchy& file, const std::string& path, const FrameStack& stack,
                           std::vector<std::string>& warnings);

/// Gives a scan its darks, or its flats, and describes them.
class References {
 public:
  /// `scan` is the shape of the stored projections, and `crop` what is loaded of them.
  References(ScanParts& parts, const ReferenceOptions& options, Shape scan, Crop crop);

  /// Those of the frames that have the right key. `place` says where they were found.
  void take(const FrameStack& stack, std::span<const Key> keys, const std::string& place);
  /// All frames of an array, unless the options name keys.
  void take_array(const Hierarchy& file, const std::string& path);
  /// From the file that the options name, in any format. `usual_path` serves where they name no array.
  void take_file(const std::optional<std::string>& usual_path);

  /// The stored frames that were taken.
  const std::vector<std::size_t>& frames() const { return frames_; }

 private:
  void take_array(const Hierarchy& file, const std::string& path, bool is_apart);

  ScanParts& parts_;
  const ReferenceOptions& options_;
  Key key_;
  Shape scan_;
  Crop crop_;
  std::vector<std::size_t> frames_;
};

}  // namespace sinoflow
