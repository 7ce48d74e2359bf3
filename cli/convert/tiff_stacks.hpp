// A scan as TIFF: scan.tif holds the projections, and darks_scan.tif, flats_scan.tif and angles_scan.txt lie
// beside it. A folder that holds just these is a scan to the loader.
#pragma once

#include <map>

#include "cli/convert/destination.hpp"
#include "loaders/keys.hpp"

namespace sinoflow {

// Where `tiff_tree` puts them.
inline constexpr const char* nxtomo_frames = "/entry/data/data";
inline constexpr const char* nxtomo_keys = "/entry/data/image_key";
inline constexpr const char* nxtomo_angles = "/entry/data/rotation_angle";

struct ScanRoles {
  /// What each frame shows, for each array of frames.
  std::map<std::string, std::vector<Key>> keys;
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

/// All four files, be they needed or not.
std::vector<std::filesystem::path> tiff_outputs(const std::filesystem::path& path);

/// It takes the arrays that `roles` names, a frame in each chunk.
std::unique_ptr<Destination> tiff_destination(const std::filesystem::path& path, ScanRoles roles,
                                              Compression compression);

}  // namespace sinoflow
