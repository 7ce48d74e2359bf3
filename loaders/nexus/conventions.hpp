#pragma once

#include "loaders/frames/hierarchy.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// The datasets of a scan, as the parameters name them or as NXtomo and DXchange place them.
struct ScanPaths {
  std::string frames;
  std::optional<std::string> keys;
  /// Absent where the parameters give the angles themselves, and for DXchange without `theta`.
  std::optional<std::string> angles;
  /// Where DXchange keeps them apart from the projections.
  std::optional<std::string> darks;
  std::optional<std::string> flats;
  /// As `ScanDescription::convention`.
  std::string convention;
  /// The NXtomo entry, if any.
  std::string entry;
  /// The file's `default` chose it, or the keys lie outside it.
  std::vector<std::string> corrections;
};

ScanPaths find_scan_paths(const Hierarchy& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings);

/// The NXtomo entry that the array at `path` lies in, or whose frames it is through any link. Empty for none.
std::string entry_of(const Hierarchy& file, const std::string& path);

/// The nearest list called `image_key` that has a value for each of that array's frames.
std::optional<std::string> keys_near(const Hierarchy& file, const std::string& path, std::size_t frames);

/// Whether it lies where DXchange keeps frames.
bool is_dxchange(const std::string& path);

/// The shallowest first. The search is bounded, since links may go round in circles.
std::vector<FrameCandidate> frame_candidates(const Hierarchy& file);

/// The path of `name` in the same group as `path`.
std::string beside(const std::string& path, const std::string& name);

}  // namespace sinoflow::loaders
