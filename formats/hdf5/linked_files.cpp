#include "formats/hdf5/linked_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "runtime/host/small_files.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

std::vector<std::string_view> prefixes_for(Link link) {
  constexpr std::array variables{"HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXTFILE_PREFIX"};
  const char* const value = std::getenv(variables.at(static_cast<std::size_t>(link)));
  return split_at(value == nullptr ? "" : value, ':');
}

}  // namespace

std::optional<std::filesystem::path> find_linked_file(const std::filesystem::path& holder,
                                                      const std::filesystem::path& name, Link link) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (name.is_absolute() && fs::exists(name, ignored)) return name;

  constexpr std::string_view origin = "${ORIGIN}";
  std::vector<fs::path> folders;
  for (const std::string_view prefix : prefixes_for(link)) {
    folders.push_back(prefix.starts_with(origin) ? holder.parent_path() += prefix.substr(origin.size())
                                                 : fs::absolute(prefix));
  }
  folders.insert(folders.end(), {holder.parent_path(), fs::canonical(holder, ignored).parent_path()});
  for (const fs::path& folder : folders) {
    fs::path file = folder / (name.is_absolute() ? name.filename() : name);
    if (file.is_absolute() && fs::exists(file, ignored)) return file;
  }
  return std::nullopt;
}

bool may_be_followed(std::string_view name) {
  const auto is_under_prefix = [name](Link link) {
    return std::ranges::any_of(prefixes_for(link),
                               [name](std::string_view prefix) { return name.starts_with(prefix); });
  };
  return name.starts_with('/') || is_under_prefix(Link::external_link) ||
         is_under_prefix(Link::virtual_source);
}

}  // namespace sinoflow::inline formats::hdf5
