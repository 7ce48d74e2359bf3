#pragma once

#include <utility>

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/keys.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/nexus/recorded.hpp"

namespace sinoflow::loaders {

/// One for each frame of `stack`.
std::vector<Key> read_keys(const Hierarchy& file, const std::string& path, const FrameStack& stack);

/// Gives a scan its darks, or its flats, and describes them.
class ReferenceFinder {
 public:
  /// `scan` is the shape of the stored projections, and `recorded` what their file says of them.
  ReferenceFinder(ScanParts& parts, const LoaderOptions& loader, const ReferenceOptions& options, Shape scan,
                  Recorded recorded = {})
      : parts_(parts), loader_(loader), options_(options), scan_(scan), recorded_(std::move(recorded)) {}

  /// Those of the frames that have the right key. `place` says where they were found.
  void take(const FrameStack& stack, std::span<const Key> keys, const std::string& place);
  /// Of an array that has keys, those with the right one, and otherwise all its frames.
  void take_array(const Hierarchy& file, const std::string& path);
  /// Of a DXchange file: its array of them, or else the level that APS records in their place. False for
  /// neither.
  bool take_dxchange(const Hierarchy& file, const std::optional<std::string>& path);
  /// From the file that the options name, in any format. `usual_path` serves where they name no array.
  void take_file(const std::optional<std::string>& usual_path);

  /// The stored frames that were taken.
  const std::vector<std::size_t>& frames() const { return frames_; }
  /// With a factor of the exposure for each of those.
  const Recorded& recorded() const { return recorded_; }

 private:
  std::vector<Key> keys_of(const Hierarchy& file, const std::string& path, const FrameStack& stack) const;

  ScanParts& parts_;
  const LoaderOptions& loader_;
  const ReferenceOptions& options_;
  Key key_ = options_.noun == "dark" ? Key::dark : Key::flat;
  Shape scan_;
  Recorded recorded_;
  std::vector<std::size_t> frames_;
  bool is_in_other_file_ = false;
};

}  // namespace sinoflow::loaders
