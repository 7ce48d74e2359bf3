#pragma once

#include <filesystem>

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"

// Scans in TIFF, EDF or FITS files.

namespace sinoflow::loaders {

ScanParts open_image_scan(const std::filesystem::path& path, const LoaderOptions& options);

/// Where `options.file` is a pattern, finds its files: in the scan's folder, or else from the working one.
void match_references(const std::filesystem::path& scan, ReferenceOptions& options);

/// The darks or flats in `options.file`, which are images. Of a folder with names that tell their kind, only
/// those.
std::unique_ptr<FrameStack> image_references(const ReferenceOptions& options,
                                             std::vector<std::string>& warnings);

/// What the loader must be told of a scan that records no angles.
struct MissingAngles {
  std::size_t count = 0;
  /// Its pages look like sinograms.
  bool are_sinograms = false;
};

/// Nothing where the files or their names hold the angles.
std::optional<MissingAngles> missing_angles(const std::filesystem::path& path);

}  // namespace sinoflow::loaders
