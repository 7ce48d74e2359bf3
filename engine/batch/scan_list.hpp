#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sinoflow::engine {

struct ListedScan {
  /// Absolute.
  std::filesystem::path path;
  /// The name of its run folder, which no other scan of the list has.
  std::string folder;
};

/// Each scan once, in the order given. The names do not depend on that order or on the working folder.
std::vector<ListedScan> list_scans(const std::vector<std::filesystem::path>& scans,
                                   const std::filesystem::path& out_dir);

}  // namespace sinoflow::engine
