#pragma once

#include <map>
#include <memory>

#include "formats/objects/remote_store.hpp"
#include "formats/zarr/metadata.hpp"

namespace sinoflow::inline formats::zarr {

/// Whether a folder holds a group or an array, be it one that we cannot read.
bool is_store(const std::filesystem::path& folder);

/// An object store has no links, so this attribute of the root maps the second paths of arrays to their
/// first.
inline constexpr const char* links_attribute = "_sinoflow_links";

/// The groups and arrays in a folder or at an address, for one thread. A path is as "entry/data", and "" is
/// the root.
///
/// A server is asked for each document once, and for none that consolidated metadata hold. A folder is read
/// as it is, since those may be stale.
class Store {
 public:
  explicit Store(const std::filesystem::path& root);

  const std::shared_ptr<const ObjectStore>& objects() const { return objects_; }
  int version() const { return version_; }

  /// Be it one that we cannot read.
  bool is_node(const std::string& path) const;
  /// Refuses one that we cannot read.
  std::optional<Node> node(const std::string& path) const;
  /// In order. None where `path` is no group.
  std::vector<std::string> children(const std::string& path) const;
  /// That of the node's keys: empty, or ending in a slash.
  std::string prefix_of(const std::string& path) const;
  /// The same for all paths to one node.
  std::string identity(const std::string& path) const;

 private:
  void open_remote();
  void take_consolidated(const std::string& text);
  bool has(const std::string& key) const;
  template <class Result>
  Result parsed(const std::string& key, Result (*parse)(std::string_view)) const;
  bool is_group(const std::string& path) const;
  std::vector<std::string> names_in_node() const;
  /// The folders within one, whose documents it fetches together.
  const std::vector<std::string>& remote_folders(const std::string& prefix) const;

  std::shared_ptr<const ObjectStore> objects_;
  /// Null for a folder.
  std::shared_ptr<const RemoteStore> remote_;
  int version_ = 3;
  bool is_consolidated_ = false;
  std::map<std::string, std::string> links_;
  mutable std::map<std::string, std::optional<std::string>> documents_;
  mutable std::map<std::string, std::vector<std::string>> folders_;
};

}  // namespace sinoflow::inline formats::zarr
