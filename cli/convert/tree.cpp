#include "cli/convert/tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "cli/convert/attributes.hpp"
#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/objects.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/error.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;
using Kind = TreeNode::Kind;

/// Links between groups can multiply the paths of a small file beyond any bound.
constexpr std::size_t most_paths = 100'000;
constexpr std::size_t deepest_path = 64;

class ValuesAtHand : public ChunkSource {
 public:
  ValuesAtHand(std::string name, ArrayLayout layout, std::vector<std::byte> values)
      : name_(std::move(name)), layout_(std::move(layout)), values_(std::move(values)) {}

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return 0; }
  Bytes codec_bytes() const override { return 0; }
  bool read(const Extent& /*index*/, std::span<std::byte> values,
            std::span<std::byte> /*scratch*/) const override {
    std::ranges::copy(values_, values.begin());
    return true;
  }

 private:
  std::string name_;
  ArrayLayout layout_;
  std::vector<std::byte> values_;
};

/// Goes through a hierarchy, the shallowest paths first: of several paths to an array, that one holds it.
class Walker {
 public:
  explicit Walker(fs::path input) : input_(std::move(input)) {}
  virtual ~Walker() = default;

  Tree walk(Bytes most_resident) {
    waiting_.emplace_back();
    for (; !waiting_.empty(); waiting_.pop_front()) {
      visit(waiting_.front());
      if (resident_bytes() <= most_resident) continue;
      throw Error(fmt::format("the attributes and small datasets of {} do not fit in the budget: they had "
                              "brought it to {} at '{}'",
                              input_.string(), format_size(resident_bytes()), waiting_.front()),
                  "Raise --max-memory; with 'least', it takes what they need.");
    }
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
  virtual Value::Map attributes(const std::string& path) = 0;
  /// Returns false for an array that it has left out.
  virtual bool read_array(TreeNode& node) = 0;

  void warn(std::string message) { tree_.warnings.push_back(std::move(message)); }
  void leave_out(const std::string& path, const std::string& cause) {
    warn(fmt::format("'{}' is left out: {}", path, cause));
  }

 private:
  void visit(const std::string& path) {
    Found found{};
    try {
      found = identify(path);
    } catch (const Error& error) {
      if (path.empty()) throw;
      tree_.dangling.push_back(path);
      return leave_out(path, error.cause());
    }
    std::vector<std::string>& earlier = paths_[found.identity];
    if (!found.is_group && !earlier.empty())
      return tree_.nodes.push_back({.kind = Kind::alias, .path = path, .target = earlier.front()});
    for (const std::string& other : earlier) {
      if (path.starts_with(other + "/")) return leave_out(path, fmt::format("it links back to '{}/'", other));
    }
    TreeNode node{.path = path};
    if (!found.is_group && !read_array(node)) return;
    node.attributes = attributes(path);
    tree_.nodes.push_back(std::move(node));
    earlier.push_back(path);
    if (found.is_group) queue_children(path);
  }

  void queue_children(const std::string& path) {
    for (const std::string& name : children(path)) waiting_.push_back(fmt::format("{}/{}", path, name));
    if (tree_.nodes.size() + waiting_.size() > most_paths ||
        std::cmp_greater(std::ranges::count(path, '/'), deepest_path)) {
      throw Error(fmt::format("{} has more than {} paths, or more than {} levels, which are the limits",
                              input_.string(), most_paths, deepest_path));
    }
  }

  fs::path input_;
  Tree tree_;
  std::deque<std::string> waiting_;
  std::map<std::string, std::vector<std::string>> paths_;
};

class Hdf5Walker : public Walker {
 public:
  explicit Hdf5Walker(const fs::path& path) : Walker(path), file_(path) {}

 private:
  Found identify(const std::string& path) override {
    hdf5::Object object = hdf5::object_at(file_, path);
    if (object.kind == hdf5::Object::Kind::other) throw Error("it is neither a group nor a dataset");
    return {object.kind == hdf5::Object::Kind::group, std::move(object.identity)};
  }

  std::vector<std::string> children(const std::string& path) override { return file_.children(path); }

  Value::Map attributes(const std::string& path) override {
    Value::Map all;
    for (const std::string& name : hdf5::attribute_names(file_, path)) {
      const std::string place = fmt::format("{}@{}", path.empty() ? "/" : path, name);
      try {
        const hdf5::Contents contents = hdf5::read_attribute(file_, path, name);
        add_attribute(all, name, contents);
        if (contents.kind != hdf5::Contents::Kind::booleans) warn_of_change(place, contents);
      } catch (const Error& error) {
        leave_out(place, error.cause());
      }
    }
    return all;
  }

  bool read_array(TreeNode& node) override {
    const hdf5::Dataset dataset = file_.open(node.path);
    const bool is_ordinary = holds_ordinary_numbers(dataset);
    try {
      if (is_ordinary) {
        if (!dataset.extent().empty()) hdf5::require_mapped_along(dataset, 0);
        node.hold([file = file_, path = node.path] { return hdf5::chunks_of(file.open(path)); });
      } else {
        hold_whole(node, hdf5::read_whole(dataset));
      }
      return true;
    } catch (const Error& error) {
      // A copy without its frames would be no copy.
      if (dataset.extent().size() < 3) {
        leave_out(node.path, error.cause());
        return false;
      }
      if (is_ordinary) throw;
      throw Error(fmt::format("{} cannot be copied: {}", dataset.name(), error.cause()));
    }
  }

  static bool holds_ordinary_numbers(const hdf5::Dataset& dataset) {
    try {
      dataset.sample_type();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void hold_whole(TreeNode& node, hdf5::Contents contents) {
    warn_of_change(node.path, contents);
    if (contents.kind != hdf5::Contents::Kind::texts)
      return node.hold(contents.extent, contents.sample, std::move(contents.values));
    node.kind = Kind::texts;
    node.layout.extent = contents.extent;
    node.texts = std::move(contents.texts);
  }

  void warn_of_change(const std::string& place, const hdf5::Contents& contents) {
    if (contents.kind != hdf5::Contents::Kind::texts && contents.kind != hdf5::Contents::Kind::numbers)
      warn(fmt::format("'{}' keeps its values, but becomes {}", place, type_name(contents.sample)));
  }

  hdf5::File file_;
};

class ZarrWalker : public Walker {
 public:
  explicit ZarrWalker(const fs::path& path) : Walker(path), store_(path) {}

 private:
  Found identify(const std::string& path) override {
    return {!store_.find(path), fs::canonical(store_.path().string() + path)};
  }

  std::vector<std::string> children(const std::string& path) override { return store_.children(path); }
  Value::Map attributes(const std::string& path) override { return store_.attributes(path).map(); }

  bool read_array(TreeNode& node) override {
    const zarr::Array array = store_.open(node.path);
    if (!array.is_numeric()) {
      node.kind = Kind::texts;
      node.layout.extent = array.extent();
      node.texts = array.texts();
      return true;
    }
    node.hold([store = store_, path = node.path] { return store.open(path).chunks(); });
    const zarr::DataType& type = array.metadata().type;
    node.axes = array.metadata().axes;
    const Value& fill = array.metadata().written_fill;
    const bool is_special = fill.is_word("NaN") || fill.is_word("Infinity") || fill.is_word("-Infinity");
    if (fill.is_number() || is_special) node.fill = fill;
    if (type.kind == zarr::DataType::Kind::boolean || type.size != node.layout.sample.size)
      warn(fmt::format("'{}' keeps its values, but becomes {}", node.path, type_name(node.layout.sample)));
    return true;
  }

  zarr::Store store_;
};

}  // namespace

void TreeNode::hold(std::function<std::unique_ptr<ChunkSource>()> opener) {
  const std::unique_ptr<ChunkSource> source = opener();
  kind = Kind::numbers;
  layout = source->layout();
  decoding = source->decoding();
  open = std::move(opener);
}

void TreeNode::hold(const Extent& extent, SampleType sample, std::vector<std::byte> values) {
  Extent chunk = extent;
  std::ranges::replace(chunk, std::size_t{0}, std::size_t{1});
  hold([name = "'" + path + "'", whole = ArrayLayout{extent, chunk, sample}, values = std::move(values)] {
    return std::make_unique<ValuesAtHand>(name, whole, values);
  });
}

const TreeNode* Tree::find(const std::string& path) const {
  const auto node = std::ranges::find(nodes, path, &TreeNode::path);
  if (node == nodes.end()) return nullptr;
  return node->kind == Kind::alias ? find(node->target) : &*node;
}

Tree hdf5_tree(const fs::path& path, Bytes most_resident) {
  Tree tree = Hdf5Walker(path).walk(most_resident);
  hdf5::release_closed_files();
  return tree;
}

Tree zarr_tree(const fs::path& path, Bytes most_resident) {
  Tree tree = ZarrWalker(path).walk(most_resident);
  tree.masks_fill = zarr::Store(path).version() == 2;
  tree.omits_fill = true;
  return tree;
}

}  // namespace sinoflow
