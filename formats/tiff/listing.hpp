// Which files make up a TIFF scan.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::tiff {

/// By its first bytes, whatever its name.
bool is_tiff_file(const std::filesystem::path& path);
/// Whether it is a folder with a `.tif` or `.tiff` file in it.
bool is_tiff_folder(const std::filesystem::path& path);

/// Runs of digits are compared as numbers, and letters without their case.
bool naturally_before(std::string_view left, std::string_view right);

/// Paths, each list in natural order. Any may be empty.
struct ScanFiles {
  std::vector<std::string> projections;
  std::vector<std::string> darks;
  std::vector<std::string> flats;
};

/// A file holds projections alone. In a folder, hidden files and those of other kinds are passed over.
ScanFiles list_scan(const std::filesystem::path& path);

}  // namespace sinoflow::tiff
