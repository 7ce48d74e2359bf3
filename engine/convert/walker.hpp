#pragma once

#include <deque>
#include <map>
#include <utility>

#include "engine/convert/tree.hpp"

namespace sinoflow {

// What `hdf5_tree` and `zarr_tree` share.

Bytes heap_bytes(const Value& value);
Bytes heap_bytes(const Value::Map& entries);
Bytes heap_bytes(const std::vector<std::string>& texts);

std::string loss_warning(const std::string& place, const std::string& cause);

/// Goes through a hierarchy, the shallowest paths first: of several paths to an array, that one holds it.
class Walker {
 public:
  explicit Walker(std::filesystem::path input) : input_(std::move(input)) {}
  virtual ~Walker() = default;

  Tree walk() {
    for (waiting_.emplace_back(); !waiting_.empty(); waiting_.pop_front()) visit(waiting_.front());
    return std::move(tree_);
  }

 protected:
  struct Found {
    bool is_group;
    std::string identity;
  };

  /// Throws Error for what cannot be carried.
  virtual Found identify(const std::string& path) = 0;
  virtual std::vector<std::string> children(const std::string& path) = 0;
  /// These two read once what the node will read again, to warn of losses. They return the bytes of that.
  virtual Bytes find_attributes(TreeNode& node) = 0;
  /// Nothing for an array that it has left out.
  virtual std::optional<Bytes> find_array(TreeNode& node) = 0;

  void warn(std::string message) { tree_.warnings.push_back(std::move(message)); }
  void leave_out(const std::string& path, const std::string& cause) {
    tree_.left_out.push_back(path);
    warn(loss_warning(path, cause));
  }

 private:
  void visit(const std::string& path);
  void queue_children(const std::string& path);

  std::filesystem::path input_;
  Tree tree_;
  std::deque<std::string> waiting_;
  std::map<std::string, std::vector<std::string>> paths_;
};

}  // namespace sinoflow
