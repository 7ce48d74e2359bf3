#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/dataset.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {

/// An object that is there, but is damaged or too new.
class Unreadable : public Error {
 public:
  using Error::Error;
};

/// A file that is open for reading, without file locks. Paths count from its root, and follow links of all
/// kinds.
class File {
 public:
  explicit File(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }

  /// Whether `path` names anything, be it only a broken link or something behind one.
  bool mentions(const std::string& path) const;

  /// Nothing where `path` does not lead to a dataset.
  std::optional<Dataset> find(const std::string& path) const;
  /// The error names the part of the path, or the linked file, that is missing.
  Dataset open(const std::string& path) const;

  /// The names in a group, in order. None where `path` does not lead to a group.
  std::vector<std::string> children(const std::string& path) const;

  const Handle& handle() const { return *handle_; }

 private:
  struct Obstacle {
    std::string cause;
    std::string hint;
    bool is_unreadable = false;
  };
  Obstacle obstacle_on(const std::string& path, int links_left) const;

  std::filesystem::path path_;
  std::shared_ptr<const Handle> handle_;
};

/// Returns to the system what the library keeps of files that are closed. A virtual dataset alone leaves
/// tens of KiB for each of its mappings.
void release_closed_files();

/// With one leading slash, and no other that is not needed. The root is "".
std::string normal_path(const std::string& path);

}  // namespace sinoflow::inline formats::hdf5
