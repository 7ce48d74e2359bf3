#pragma once

#include "loaders/hierarchy/hierarchy.hpp"
#include "loaders/loader.hpp"
#include "loaders/options.hpp"

namespace sinoflow {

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
};

ScanPaths find_scan_paths(const Hierarchy& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings);

/// Sets the pixel size and the energy, where the scan's convention records them as numbers.
void describe_instrument(const Hierarchy& file, const ScanPaths& paths, ScanDescription& description);

/// The shallowest first. The search is bounded, since links may go round in circles.
std::vector<FrameCandidate> frame_candidates(const Hierarchy& file);

/// The path of `name` in the same group as `path`.
std::string beside(const std::string& path, const std::string& name);

}  // namespace sinoflow
