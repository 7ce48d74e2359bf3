#include "formats/hdf5/file.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <sstream>

#include "formats/hdf5/driver.hpp"
#include "formats/hdf5/linked_files.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 16;  // As in the library.

/// The first step of a path that cannot be taken.
struct Break {
  Handle parent;
  std::string parent_path;
  std::string name;
  /// What follows `name`.
  std::string rest;

  bool is_link() const { return H5Lexists(*parent, name.c_str(), H5P_DEFAULT) > 0; }
};

std::optional<Break> find_break(hid_t file, const std::string& any_path) {
  const std::string path = normal_path(any_path);
  Handle parent = open_object(file, "");
  for (std::size_t slash = 0; slash < path.size();) {
    const std::size_t end = std::min(path.find('/', slash + 1), path.size());
    Handle child = open_object(file, path.substr(0, end));
    if (!child) {
      return Break{std::move(parent), path.substr(0, slash), path.substr(slash + 1, end - slash - 1),
                   path.substr(end)};
    }
    parent = std::move(child);
    slash = end;
  }
  return std::nullopt;
}

/// A soft link has no file. A hard link has neither.
struct LinkTarget {
  std::string file;
  std::string path;
};

LinkTarget target_of(const Break& link) {
  H5L_info_t info{};
  if (H5Lget_info(*link.parent, link.name.c_str(), &info, H5P_DEFAULT) < 0) return {};
  if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) return {};
  std::vector<char> value(info.u.val_size + 1);
  if (H5Lget_val(*link.parent, link.name.c_str(), value.data(), info.u.val_size, H5P_DEFAULT) < 0) return {};
  if (info.type == H5L_TYPE_SOFT) {
    return {{}, value.front() == '/' ? value.data() : link.parent_path + "/" + value.data()};
  }
  const char* file = nullptr;
  const char* path = nullptr;
  if (H5Lunpack_elink_val(value.data(), info.u.val_size, nullptr, &file, &path) < 0) return {};
  return {file, path};
}

}  // namespace

File::File(const fs::path& path) : path_(path) {
  const Lock lock;
  const Handle access = file_access();
  Handle file(H5Fopen(fs::absolute(path).c_str(), H5F_ACC_RDONLY, *access));
  if (file) {
    handle_ = std::make_shared<Handle>(std::move(file));
    return;
  }
  require_resources();
  const std::string cause = last_cause();
  const char* const if_unfinished = "Copy the file again, or wait until it is written.";
  if (cause.starts_with("truncated file")) {
    throw Error(fmt::format("{} is truncated: it is shorter than its header says", path.string()),
                if_unfinished);
  }
  if (std::error_code ignored; std::filesystem::file_size(path, ignored) == 0)
    throw Error(fmt::format("{} is empty", path.string()), if_unfinished);
  if (cause.starts_with("file signature")) throw Error(fmt::format("{} is not an HDF5 file", path.string()));
  if (cause.find("version") != std::string::npos)
    throw Error(fmt::format("{} {}", path.string(), last_fault()));
  throw Error(fmt::format("cannot open {}: {}", path.string(), cause));
}

bool File::mentions(const std::string& path) const {
  const Lock lock;
  const std::optional<Break> step = find_break(**handle_, path);
  return !step || step->is_link();
}

std::optional<Dataset> File::find(const std::string& path) const {
  const Lock lock;
  const std::string normal = normal_path(path);
  Handle object = open_object(**handle_, normal);
  if (!object || H5Iget_type(*object) != H5I_DATASET) return std::nullopt;
  return Dataset(std::move(object), path_, normal);
}

Dataset File::open(const std::string& path) const {
  if (std::optional<Dataset> dataset = find(path)) return std::move(*dataset);
  const Obstacle obstacle = obstacle_on(path, most_links);
  const std::string cause =
      fmt::format("cannot open '{}' in {}: {}", normal_path(path), path_.string(), obstacle.cause);
  if (obstacle.is_unreadable) throw Unreadable(cause);
  throw Error(cause, obstacle.hint);
}

File::Obstacle File::obstacle_on(const std::string& path, int links_left) const {
  const Lock lock;
  if (links_left == 0) return {"its links go round in a circle", {}};
  const std::optional<Break> step = find_break(**handle_, path);
  if (!step) return {"it is a group, not a dataset", {}};
  if (!step->is_link()) {
    const std::vector<std::string> names = children(step->parent_path);
    return {fmt::format("there is no '{}' in '{}/'", step->name, step->parent_path),
            names.empty() || names.size() > 50 ? "" : suggestion(step->name, names)};
  }
  const LinkTarget target = target_of(*step);
  if (target.path.empty()) {
    const Handle damaged = open_object(**handle_, step->parent_path + "/" + step->name);
    return {fmt::format("'{}' {}", step->name, last_fault()), {}, true};
  }
  const fs::path holder = file_name_of(*step->parent);
  const std::optional<fs::path> linked =
      target.file.empty() ? holder : find_linked_file(holder, target.file, Link::external_link);
  if (!linked) {
    return {fmt::format("it links to the file {}, which is missing", target.file),
            fmt::format("Put that file beside {}.", holder.string())};
  }
  const std::string onward = normal_path(target.path + step->rest);
  Obstacle obstacle = File(*linked).obstacle_on(onward, links_left - 1);
  if (links_left == most_links || !target.file.empty()) {
    obstacle.cause = fmt::format("it links to '{}' in {}, and {}", onward, linked->string(), obstacle.cause);
  }
  return obstacle;
}

std::vector<std::string> File::children(const std::string& path) const {
  const Lock lock;
  const Handle group = open_object(**handle_, normal_path(path));
  if (!group || H5Iget_type(*group) != H5I_GROUP) return {};
  std::vector<std::string> names;
  const Attempt attempt(fmt::format("cannot list '{}/' in {}", normal_path(path), path_.string()));
  attempt(H5Literate(*group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_name<H5L_info_t>, &names));
  return names;
}

void release_closed_files() {
  const Lock lock;
  require_resources();
  H5garbage_collect();
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::string normal_path(const std::string& path) {
  std::string normal;
  std::istringstream parts(path);
  for (std::string part; std::getline(parts, part, '/');) {
    if (!part.empty() && part != ".") normal += "/" + part;
  }
  return normal;
}

}  // namespace sinoflow::inline formats::hdf5
