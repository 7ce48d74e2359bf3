#include "engine/batch/scan_list.hpp"

#include <fmt/format.h>

#include <climits>
#include <map>
#include <set>

#include "engine/job/scan_name.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/hash.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t most_folders_in_name = 3;
/// The choices that follow those with folders.
constexpr std::size_t with_ending = most_folders_in_name + 1;
constexpr std::size_t with_hash = with_ending + 1;

/// With its links followed, as far as it exists.
std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real;
}

/// It keeps its own name even if it is a link, since that is how the user knows it.
std::filesystem::path whole_path(const std::filesystem::path& scan) {
  require_no_secret(scan);
  if (is_address(scan)) return scan.native().substr(0, scan.native().find_last_not_of('/') + 1);
  std::filesystem::path path = std::filesystem::absolute(scan);
  while (!path.has_filename() && path.has_relative_path()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..") return real_path(path);
  return real_path(path.parent_path()) / path.filename();
}

/// The higher the `choice`, the more it tells the scan from others.
std::string folder_name(const std::filesystem::path& scan, std::size_t choice) {
  std::string name = scan_stem(scan);
  if (choice == with_hash) return fmt::format("scan_{:016x}", stable_hash(scan.native()));
  if (choice == with_ending)
    return scan.has_extension() ? name + "_" + scan.extension().native().substr(1) : name;
  for (auto above = scan.parent_path(); choice > 0 && above.has_filename(); above = above.parent_path()) {
    name.insert(0, above.filename().native() + "_");
    --choice;
  }
  return name;
}

/// Not hidden, not `..`, and not that of a batch's table.
bool suits_folder(const std::string& name) {
  return !name.empty() && name.size() <= NAME_MAX && !name.starts_with('.') && !name.ends_with(".csv");
}

}  // namespace

std::vector<ListedScan> list_scans(const std::vector<std::filesystem::path>& scans,
                                   const std::filesystem::path& out_dir) {
  std::vector<ListedScan> list;
  std::set<std::string> real_paths;
  for (const std::filesystem::path& scan : scans) {
    const std::filesystem::path path = whole_path(scan);
    if (real_paths.insert(real_path(path)).second) list.push_back({path, folder_name(path, 0)});
  }

  // All scans that want one name give it up, so that none is favoured for its place in the list.
  const std::filesystem::path real_out_dir = real_path(std::filesystem::absolute(out_dir));
  std::vector<std::size_t> choices(list.size());
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    std::map<std::string, std::size_t> takers;
    for (const ListedScan& scan : list) ++takers[scan.folder];
    for (std::size_t index = 0; index < list.size(); ++index) {
      std::string& name = list[index].folder;
      const bool is_a_scan = real_paths.contains(real_out_dir / name);
      if (choices[index] == with_hash || (takers[name] == 1 && suits_folder(name) && !is_a_scan)) continue;
      name = folder_name(list[index].path, ++choices[index]);
      has_changed = true;
    }
  }
  return list;
}

}  // namespace sinoflow::engine
