#pragma once

#include <filesystem>
#include <optional>

#include "formats/zarr/array.hpp"

namespace sinoflow::zarr {

/// Whether `path` is the folder of a group or an array, of either version.
bool is_store(const std::filesystem::path& path);

/// A folder of Zarr 2 or 3 that is open for reading. Paths count from it, as in an HDF5 file; the root is ""
/// or "/", and may itself be an array.
class Store {
 public:
  explicit Store(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  /// 2 or 3.
  int version() const { return version_; }

  /// Whether `path` names a group or an array, be it one that we cannot read.
  bool mentions(const std::string& path) const;

  /// Nothing where `path` does not lead to an array. Refuses an array that we cannot read.
  std::optional<Array> find(const std::string& path) const;
  /// The error names the part of the path that is missing.
  Array open(const std::string& path) const;

  /// The names in a group, in order. None where `path` does not lead to a group.
  std::vector<std::string> children(const std::string& path) const;
  /// Of a group or an array: a map.
  Value attributes(const std::string& path) const;

 private:
  std::optional<Node> node(const std::string& path) const;

  std::filesystem::path path_;
  int version_;
};

}  // namespace sinoflow::zarr
