#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::inline runtime {

struct Cgroup {
  /// 1 or 2.
  int version = 2;
  std::filesystem::path folder;
  /// Its path in the hierarchy, as in "/slurm/job_12".
  std::string name;
  /// False for an ancestor.
  bool is_own = false;
};

/// The cgroups that may limit this process through `controller`: its own and each ancestor that can be seen,
/// of both versions. /proc and /sys are looked for in `root`.
std::vector<Cgroup> cgroups_of(std::string_view controller, const std::filesystem::path& root);

}  // namespace sinoflow::inline runtime
