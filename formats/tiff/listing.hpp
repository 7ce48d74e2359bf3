// Which files make up a TIFF scan.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sinoflow::inline formats::tiff {

/// By its first bytes, whatever its name.
bool is_tiff_file(const std::filesystem::path& path);
/// Whether it is a folder with a `.tif` or `.tiff` file in it.
bool is_tiff_folder(const std::filesystem::path& path);

/// What goes before the names of a scan's files: the folder and a slash, or nothing for a single file.
std::string folder_of_scan(const std::filesystem::path& path);

/// Names, each list in natural order. Any may be empty.
struct ScanFiles {
  std::vector<std::string> projections;
  std::vector<std::string> darks;
  std::vector<std::string> flats;
  /// For the caller: files that it knows to be no projections.
  std::vector<std::string> set_aside;
};

/// A file holds projections alone. In a folder, hidden files and those of other kinds are passed over.
ScanFiles list_scan(const std::filesystem::path& path);

}  // namespace sinoflow::inline formats::tiff
