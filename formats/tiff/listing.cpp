#include "formats/tiff/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "formats/tiff/names.hpp"
#include "formats/tiff/pages.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// A broken link counts, so that the missing frame is reported. macOS leaves a hidden `._NAME` beside each
/// file.
bool is_listed(const fs::directory_entry& entry) {
  const std::string name = lowered(entry.path().filename().native());
  std::error_code ignored;
  return (name.ends_with(".tif") || name.ends_with(".tiff")) && !name.starts_with('.') &&
         !entry.is_directory(ignored);
}

/// As "flat_dark_1.tif" beside "flat_1.tif". Where all names have the word, it is the sample's.
void require_one_kind(const fs::path& path, const std::vector<std::string>& names, std::string_view other) {
  const auto has_other = [&](const std::string& name) {
    return lowered(name).find(other) != std::string::npos;
  };
  const auto mixed = std::ranges::find_if(names, has_other);
  if (mixed == names.end() || std::ranges::all_of(names, has_other)) return;
  throw Error(fmt::format("{} in {} is named both dark and flat", *mixed, path.string()),
              "Rename such files for what they are, or move them out.");
}

}  // namespace

bool is_tiff_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::array<char, 4> bytes{};
  const bool has_start = !std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size()).fail();
  const std::string_view start(bytes.data(), bytes.size());
  return has_start && (start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv);
}

bool is_tiff_folder(const fs::path& path) {
  std::error_code failure;
  for (fs::directory_iterator entry(path, failure); entry != end(entry); entry.increment(failure)) {
    if (is_listed(*entry)) return true;
  }
  return false;
}

std::string folder_of_scan(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? (path / "").string() : std::string();
}

ScanFiles list_scan(const fs::path& path) {
  std::error_code failure;
  if (!fs::is_directory(path, failure)) return {.projections = {path.string()}};
  ScanFiles files;
  for (fs::directory_iterator entry(path, failure); entry != end(entry); entry.increment(failure)) {
    if (!is_listed(*entry)) continue;
    const std::string name = lowered(entry->path().filename().native());
    std::vector<std::string>& list = name.starts_with("dark")   ? files.darks
                                     : name.starts_with("flat") ? files.flats
                                                                : files.projections;
    if (list.size() == most_pages) {
      throw Error(
          fmt::format("{} holds more than {} TIFF files, which is the limit", path.string(), most_pages));
    }
    list.push_back(entry->path().filename().string());
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", path.string(), failure.message()));
  for (auto* list : {&files.projections, &files.darks, &files.flats})
    std::ranges::sort(*list, naturally_before);
  require_one_kind(path, files.darks, "flat");
  require_one_kind(path, files.flats, "dark");
  return files;
}

}  // namespace sinoflow::inline formats::tiff
