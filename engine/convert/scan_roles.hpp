#pragma once

#include <map>

#include "engine/convert/tree.hpp"
#include "loaders/frames/keys.hpp"

namespace sinoflow::engine {

// Which arrays of a tree are frames, and what each frame shows: TIFF keeps nothing else.

/// False for the frames that TIFF has no place for.
inline bool is_kept(loaders::Key key) {
  return key == loaders::Key::projection || key == loaders::Key::flat || key == loaders::Key::dark;
}

// Where `tiff_tree` puts them.
inline constexpr const char* nxtomo_frames = "/entry/data/data";
inline constexpr const char* nxtomo_keys = "/entry/data/image_key";
inline constexpr const char* nxtomo_angles = "/entry/data/rotation_angle";

struct ScanRoles {
  /// What each frame shows, for each array of frames.
  std::map<std::string, std::vector<loaders::Key>> keys;
  /// Of the projections. Empty where there are none.
  std::vector<double> degrees;
  /// The axis that pages are taken along: 1 for the slices of a reconstruction.
  std::size_t axis = 0;

  /// The chunks that are an array's pages.
  Extent page_of(Extent extent) const;
  /// An array in such chunks, with the pages' axis first.
  ArrayLayout as_stack(ArrayLayout layout) const;
};

/// Of a tree that `tiff_tree` has made.
ScanRoles roles_in_tiff(const Tree& tree);
/// As the loader's `auto` finds them in `scan`, or else those of a saved result. Adds to the tree's warnings.
ScanRoles roles_in_scan(const std::filesystem::path& scan, Tree& tree);

}  // namespace sinoflow::engine
