#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Which image files make up a scan.

namespace sinoflow::loaders {

/// Whether it is a folder with image files in it; with `or_below`, also in its subfolders.
bool is_image_folder(const std::filesystem::path& path, bool or_below = false);

/// Names within the scan's folder, each list in natural order. Any may be empty.
struct ScanFiles {
  std::vector<std::string> projections;
  std::vector<std::string> darks;
  std::vector<std::string> flats;
  /// For the caller: files that it knows to be no projections.
  std::vector<std::string> set_aside;
};

/// The images of one folder, sorted by what their names say. Hidden files and those of other kinds are passed
/// over. A file holds projections alone.
ScanFiles list_folder(const std::filesystem::path& path);

/// The same, with what the folder lacks taken from its subfolders, or from the folders beside one that is
/// named for the projections. A `pattern` chooses the projections.
ScanFiles list_scan(const std::filesystem::path& path, const std::string& pattern = {});

/// Whether it has a `*`, a `?` or a `[`.
bool is_pattern(const std::string& name);

/// The files whose names match the last part of `pattern`, as paths from `base`, in natural order.
std::vector<std::string> files_matching(const std::filesystem::path& base,
                                        const std::filesystem::path& pattern);

}  // namespace sinoflow::loaders
