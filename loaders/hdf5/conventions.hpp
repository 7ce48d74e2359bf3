#pragma once

#include "formats/hdf5/file.hpp"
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
};

ScanPaths find_scan_paths(const hdf5::File& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings);

/// The path of `name` in the same group as `path`.
std::string beside(const std::string& path, const std::string& name);

}  // namespace sinoflow
