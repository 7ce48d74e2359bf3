#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "engine/convert/tree.hpp"
#include "formats/hdf5/file.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::engine {
namespace {

/// Links between groups can multiply the paths of a small file beyond any bound.
constexpr std::size_t most_paths = 100'000;
constexpr std::size_t deepest_path = 64;
/// Parsers and writers hold this many copies of what they handle, with lists that grow by doubling.
constexpr Bytes copies_on_the_way = 8;

Bytes heap_bytes(const Value& value) {
  if (value.kind() == Value::Kind::text) return value.text().size();
  Bytes total = 0;
  if (value.kind() == Value::Kind::map) {
    for (const Value::Entry& entry : value.map())
      total += sizeof entry + entry.key.size() + heap_bytes(entry.value);
  } else if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.list()) total += sizeof item + heap_bytes(item);
  }
  return total;
}

/// Goes through a hierarchy, the shallowest paths first: of several paths to an array, that one holds it.
/// It reads once what the nodes will read again, to warn of losses and to count the bytes.
class Walker {
 public:
  Walker(const std::filesystem::path& path, Items items)
      : file_(loaders::open_hierarchy(path)), items_(items) {}

  Tree walk() && {
    tree_.omits_fill = file_->format().starts_with("Zarr");
    tree_.masks_fill = file_->format() == "Zarr 2";
    for (waiting_.emplace_back(); !waiting_.empty(); waiting_.pop_front()) visit(waiting_.front());
    return std::move(tree_);
  }

 private:
  void visit(const std::string& path) {
    loaders::Hierarchy::Object found;
    try {
      found = file_->identify(path);
    } catch (const hdf5::Unreadable&) {
      throw;
    } catch (const Error& error) {
      if (path.empty()) throw;
      return leave_out(path, error.cause());
    }
    std::vector<std::string>& earlier = paths_[found.identity];
    if (!found.is_group && !earlier.empty())
      return tree_.nodes.push_back({.kind = TreeNode::Kind::alias, .path = path, .target = earlier.front()});
    for (const std::string& other : earlier) {
      if (path.starts_with(other + "/")) return leave_out(path, fmt::format("it links back to '{}/'", other));
    }
    TreeNode node{.path = path};
    const std::optional<Bytes> contents = found.is_group ? 0 : add_contents(node);
    if (!contents) return;
    if (const Bytes cost = copies_on_the_way * (*contents + add_attributes(node)); cost > tree_.whole_bytes) {
      tree_.whole_bytes = cost;
      tree_.largest_whole = path;
    }
    tree_.nodes.push_back(std::move(node));
    earlier.push_back(path);
    if (found.is_group) queue_children(path);
  }

  /// Returns the bytes that are read whole, or nothing for an array that is left out.
  std::optional<Bytes> add_contents(TreeNode& node) {
    const std::shared_ptr<const loaders::StoredArray> array = file_->open(node.path);
    if (items_ == Items::as_numbers && !array->holds_numbers()) return std::nullopt;
    const loaders::CopyTraits traits = array->copy_traits(items_);
    try {
      if (traits.is_read_whole) return add_texts(node, *array);
      node.hold([file = file_, path = node.path, items = items_, kept = traits.stays_open ? array : nullptr] {
        return kept ? kept->chunks(items) : file->open(path)->chunks(items);
      });
    } catch (const Error& error) {
      // A copy without its frames would be no copy. A missing source is like a link that leads nowhere.
      if (traits.may_be_unreadable && array->extent().size() < 3) {
        leave_out(node.path, error.cause());
        return std::nullopt;
      }
      if (!traits.may_be_unreadable || !traits.is_read_whole) throw;
      throw Error(fmt::format("{} cannot be copied: {}", array->name(), error.cause()));
    }
    if (traits.changes_type) {
      tree_.warnings.push_back(
          fmt::format("'{}' keeps its values, but becomes {}", node.path, type_name(node.layout.sample)));
    }
    node.fill = traits.fill;
    node.axes = traits.axes;
    return 0;
  }

  Bytes add_texts(TreeNode& node, const loaders::StoredArray& array) const {
    node.kind = TreeNode::Kind::texts;
    node.layout.extent = array.extent();
    node.texts = [file = file_, path = node.path] { return file->open(path)->texts(); };
    Bytes total = 0;
    for (const std::string& text : array.texts()) total += sizeof(std::string) + text.size();
    return total;
  }

  Bytes add_attributes(TreeNode& node) {
    const Bytes size = heap_bytes(file_->attributes(node.path, tree_.warnings));
    if (size == 0) return 0;
    node.attributes = [file = file_, path = node.path] {
      std::vector<std::string> repeated_warnings;
      return file->attributes(path, repeated_warnings);
    };
    return size;
  }

  void queue_children(const std::string& path) {
    for (const std::string& name : file_->children(path))
      waiting_.push_back(fmt::format("{}/{}", path, name));
    if (tree_.nodes.size() + waiting_.size() > most_paths ||
        std::cmp_greater(std::ranges::count(path, '/'), deepest_path)) {
      throw Error(fmt::format("{} has more than {} paths, or more than {} levels, which are the limits",
                              file_->path().string(), most_paths, deepest_path));
    }
  }

  void leave_out(const std::string& path, const std::string& cause) {
    tree_.left_out.push_back(path);
    tree_.warnings.push_back(fmt::format("'{}' is left out: {}", path, cause));
  }

  /// Shared with the nodes, which read from it later.
  std::shared_ptr<const loaders::Hierarchy> file_;
  Items items_;
  Tree tree_;
  std::deque<std::string> waiting_;
  /// By identity.
  std::map<std::string, std::vector<std::string>> paths_;
};

}  // namespace

Tree stored_tree(const std::filesystem::path& path, Items items) {
  Tree tree = Walker(path, items).walk();
  hdf5::release_closed_files();
  return tree;
}

}  // namespace sinoflow::engine
