#include "runtime/host/cgroups.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/host/small_files.hpp"

namespace sinoflow::inline runtime {
namespace {

namespace fs = std::filesystem;

struct Mount {
  /// The cgroup that is shown at `point`. In a container it is often not the hierarchy's root.
  fs::path top;
  fs::path point;
};

bool lists(std::string_view comma_separated, std::string_view item) {
  return std::ranges::count(split_at(comma_separated, ','), item) > 0;
}

/// mountinfo writes spaces and backslashes in octal, as in "\040".
std::string unescaped(std::string_view field) {
  std::string text;
  for (std::size_t index = 0; index < field.size(); ++index) {
    unsigned char letter = field[index];
    if (letter == '\\' && index + 3 < field.size()) {
      std::from_chars(field.data() + index + 1, field.data() + index + 4, letter, 8);
      index += 3;
    }
    text += static_cast<char>(letter);
  }
  return text;
}

/// Lines are "ID PARENT DEVICE TOP POINT OPTIONS [TAGS...] - TYPE SOURCE CONTROLLERS". The last mount comes
/// first, since it hides any other at the same point.
std::vector<Mount> mounts_of(int version, std::string_view controller, std::string_view mountinfo) {
  std::vector<Mount> mounts;
  for (const std::string_view line : split_at(mountinfo, '\n')) {
    const std::vector<std::string_view> fields = split_at(line, ' ');
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 3) continue;
    if (version == 2 ? dash[1] == "cgroup2" : dash[1] == "cgroup" && lists(fields.back(), controller)) {
      mounts.insert(mounts.begin(), {unescaped(fields[3]), unescaped(fields[4])});
    }
  }
  return mounts;
}

/// From `mount.top` down to `own`, or nothing where the mount does not show `own`.
std::vector<Cgroup> lineage(int version, const fs::path& own, const Mount& mount, const fs::path& root) {
  const fs::path below = own.lexically_relative(mount.top);
  if (below.empty() || *below.begin() == "..") return {};
  std::vector<Cgroup> groups{{version, root / mount.point.relative_path(), mount.top.string()}};
  for (const fs::path& part : below) {
    if (part != ".")
      groups.push_back({version, groups.back().folder / part, (groups.back().name / part).string()});
  }
  std::error_code ignored;
  if (!fs::exists(groups.back().folder, ignored)) return {};
  groups.back().is_own = true;
  return groups;
}

std::vector<Cgroup> visible_lineage(int version, const fs::path& own, const std::vector<Mount>& mounts,
                                    const fs::path& root) {
  std::vector<Cgroup> longest;
  for (const Mount& mount : mounts) {
    std::vector<Cgroup> groups = lineage(version, own, mount, root);
    if (groups.size() > longest.size()) longest = std::move(groups);
  }
  // Some containers show their own cgroup at the mount point, under a name that does not match.
  if (longest.empty() && !mounts.empty()) return lineage(version, mounts.front().top, mounts.front(), root);
  return longest;
}

}  // namespace

std::vector<Cgroup> cgroups_of(std::string_view controller, const fs::path& root) {
  const std::string mountinfo = read_small_file(root / "proc/self/mountinfo");
  const std::string memberships = read_small_file(root / "proc/self/cgroup");
  std::vector<Cgroup> all;
  // Lines are "ID:CONTROLLERS:PATH", with no controllers for version 2. The path may hold colons.
  for (const std::string_view line : split_at(memberships, '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(first + 1, second - first - 1);
    const int version = controllers.empty() ? 2 : 1;
    if (version == 1 && !lists(controllers, controller)) continue;
    const std::vector<Cgroup> groups =
        visible_lineage(version, line.substr(second + 1), mounts_of(version, controller, mountinfo), root);
    all.insert(all.end(), groups.begin(), groups.end());
  }
  return all;
}

}  // namespace sinoflow::inline runtime
