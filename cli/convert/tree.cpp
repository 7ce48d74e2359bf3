#include "cli/convert/tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "cli/convert/attributes.hpp"
#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/objects.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;
using Kind = TreeNode::Kind;

/// Links between groups can multiply the paths of a small file beyond any bound.
constexpr std::size_t most_paths = 100'000;
constexpr std::size_t deepest_path = 64;
/// Parsers and writers hold this many copies of what they handle, with lists that grow by doubling.
constexpr Bytes copies_on_the_way = 8;

Bytes heap_bytes(const Value& value);

Bytes heap_bytes(const Value::Map& entries) {
  Bytes total = entries.size() * sizeof(Value::Entry);
  for (const Value::Entry& entry : entries) total += entry.key.size() + heap_bytes(entry.value);
  return total;
}

Bytes heap_bytes(const Value& value) {
  if (value.kind() == Value::Kind::map) return heap_bytes(value.map());
  if (value.kind() == Value::Kind::text) return value.text().size();
  if (value.kind() != Value::Kind::list) return 0;
  Bytes total = value.list().size() * sizeof(Value);
  for (const Value& item : value.list()) total += heap_bytes(item);
  return total;
}

Bytes heap_bytes(const std::vector<std::string>& texts) {
  Bytes total = texts.size() * sizeof(std::string);
  for (const std::string& text : texts) total += text.size();
  return total;
}

class ValuesAtHand : public ChunkSource {
 public:
  ValuesAtHand(const std::string& path, const Extent& extent, SampleType sample,
               std::vector<std::byte> values)
      : name_("'" + path + "'"), layout_{extent, extent, sample}, values_(std::move(values)) {
    std::ranges::replace(layout_.chunk, std::size_t{0}, std::size_t{1});
  }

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

std::string loss_warning(const std::string& place, const std::string& cause) {
  return fmt::format("'{}' is left out: {}", place, cause);
}

std::string change_warning(const std::string& place, SampleType sample) {
  return fmt::format("'{}' keeps its values, but becomes {}", place, type_name(sample));
}

/// Goes through a hierarchy, the shallowest paths first: of several paths to an array, that one holds it.
class Walker {
 public:
  explicit Walker(fs::path input) : input_(std::move(input)) {}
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
  void leave_out(const std::string& path, const std::string& cause) { warn(loss_warning(path, cause)); }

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
    const std::optional<Bytes> contents = found.is_group ? 0 : find_array(node);
    if (!contents) return;
    if (const Bytes cost = copies_on_the_way * (*contents + find_attributes(node));
        cost > tree_.whole_bytes) {
      tree_.whole_bytes = cost;
      tree_.largest_whole = path;
    }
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

/// `warnings` gains those that are left out or changed.
Value::Map attributes_in(const hdf5::File& file, const std::string& path,
                         std::vector<std::string>& warnings) {
  Value::Map all;
  for (const std::string& name : hdf5::attribute_names(file, path)) {
    const std::string place = fmt::format("{}@{}", path.empty() ? "/" : path, name);
    try {
      const hdf5::Contents contents = hdf5::read_attribute(file, path, name);
      add_attribute(all, name, contents);
      if (contents.kind == hdf5::Contents::Kind::enumeration ||
          contents.kind == hdf5::Contents::Kind::widened)
        warnings.push_back(change_warning(place, contents.sample));
    } catch (const Error& error) {
      warnings.push_back(loss_warning(place, error.cause()));
    }
  }
  return all;
}

class Hdf5Walker : public Walker {
 public:
  Hdf5Walker(const fs::path& path, Items items) : Walker(path), file_(path), items_(items) {}

 private:
  Found identify(const std::string& path) override {
    hdf5::Object object = hdf5::object_at(file_, path);
    if (object.kind == hdf5::Object::Kind::other) throw Error("it is neither a group nor a dataset");
    return {object.kind == hdf5::Object::Kind::group, std::move(object.identity)};
  }

  std::vector<std::string> children(const std::string& path) override { return file_.children(path); }

  Bytes find_attributes(TreeNode& node) override {
    std::vector<std::string> warnings;
    const Bytes size = heap_bytes(attributes_in(file_, node.path, warnings));
    for (std::string& warning : warnings) warn(std::move(warning));
    if (size == 0) return 0;
    node.attributes = [file = file_, path = node.path] {
      std::vector<std::string> said;
      return attributes_in(file, path, said);
    };
    return size;
  }

  std::optional<Bytes> find_array(TreeNode& node) override {
    const hdf5::Dataset dataset = file_.open(node.path);
    const std::optional<SampleType> item = hdf5::item_type(dataset, items_);
    // Short texts become strings of any length, which all readers of Zarr know.
    const bool is_chunked =
        item && (item->kind != SampleType::Kind::text ||
                 dataset.size() > hdf5::largest_whole_read / std::max<Bytes>(item->size, 16));
    try {
      if (!is_chunked) return find_whole(node, hdf5::read_whole(dataset));
      if (!dataset.extent().empty()) hdf5::require_mapped_along(dataset, 0);
      if (dataset.extent().size() >= 3) hdf5::require_even_gaps(dataset, 0);
      node.hold([file = file_, path = node.path, items = items_] {
        return hdf5::chunks_of(file.open(path), items);
      });
      if (!hdf5::is_stored_as(dataset, *item)) warn(change_warning(node.path, *item));
      return 0;
    } catch (const Error& error) {
      // A copy without its frames would be no copy.
      if (dataset.extent().size() < 3) {
        leave_out(node.path, error.cause());
        return std::nullopt;
      }
      if (is_chunked) throw;
      throw Error(fmt::format("{} cannot be copied: {}", dataset.name(), error.cause()));
    }
  }

  Bytes find_whole(TreeNode& node, const hdf5::Contents& contents) {
    const auto read = [file = file_, path = node.path] { return hdf5::read_whole(file.open(path)); };
    if (contents.kind == hdf5::Contents::Kind::texts) {
      node.kind = Kind::texts;
      node.layout.extent = contents.extent;
      node.texts = [read] { return read().texts; };
      return heap_bytes(contents.texts);
    }
    if (contents.kind != hdf5::Contents::Kind::numbers) warn(change_warning(node.path, contents.sample));
    node.hold([read, path = node.path] {
      hdf5::Contents again = read();
      return std::make_unique<ValuesAtHand>(path, again.extent, again.sample, std::move(again.values));
    });
    return contents.values.size();
  }

  hdf5::File file_;
  Items items_;
};

class ZarrWalker : public Walker {
 public:
  ZarrWalker(const fs::path& path, Items items) : Walker(path), store_(path), items_(items) {}

 private:
  Found identify(const std::string& path) override {
    return {!store_.find(path), fs::canonical(store_.path().string() + path)};
  }

  std::vector<std::string> children(const std::string& path) override { return store_.children(path); }

  Bytes find_attributes(TreeNode& node) override {
    node.attributes = [store = store_, path = node.path] { return store.attributes(path).map(); };
    return heap_bytes(store_.attributes(node.path));
  }

  std::optional<Bytes> find_array(TreeNode& node) override {
    const zarr::Array array = store_.open(node.path);
    const zarr::DataType& type = array.metadata().type;
    if (items_ == Items::as_numbers && !type.is_numeric()) return std::nullopt;
    if (array.is_short_text() || type.kind == zarr::DataType::Kind::variable_text) {
      node.kind = Kind::texts;
      node.layout.extent = array.extent();
      node.texts = [store = store_, path = node.path] { return store.open(path).texts(); };
      return heap_bytes(array.texts());
    }
    node.hold([store = store_, path = node.path, items = items_] { return store.open(path).chunks(items); });
    node.axes = array.metadata().axes;
    if (const Value& fill = array.metadata().written_fill; suits_both_versions(fill, type)) node.fill = fill;
    return 0;
  }

  static bool suits_both_versions(const Value& fill, zarr::DataType type) {
    if (type.is_text()) return fill.kind() == Value::Kind::text;
    if (type.kind == zarr::DataType::Kind::boolean) return fill.kind() == Value::Kind::boolean;
    return fill.kind() == Value::Kind::list || fill.is_number() || fill.is_word("NaN") ||
           fill.is_word("Infinity") || fill.is_word("-Infinity");
  }

  zarr::Store store_;
  Items items_;
};

}  // namespace

void TreeNode::hold(std::function<std::unique_ptr<ChunkSource>()> opener) {
  const std::unique_ptr<ChunkSource> source = opener();
  kind = Kind::chunked;
  layout = source->layout();
  decoding = source->decoding();
  open = std::move(opener);
}

void TreeNode::hold(const Extent& extent, SampleType sample, std::vector<std::byte> values) {
  hold([name = path, extent, sample, values = std::move(values)] {
    return std::make_unique<ValuesAtHand>(name, extent, sample, values);
  });
}

const TreeNode* Tree::find(const std::string& path) const {
  const auto node = std::ranges::find(nodes, path, &TreeNode::path);
  if (node == nodes.end()) return nullptr;
  return node->kind == Kind::alias ? find(node->target) : &*node;
}

Tree hdf5_tree(const fs::path& path, Items items) {
  Tree tree = Hdf5Walker(path, items).walk();
  hdf5::release_closed_files();
  return tree;
}

Tree zarr_tree(const fs::path& path, Items items) {
  Tree tree = ZarrWalker(path, items).walk();
  tree.masks_fill = zarr::Store(path).version() == 2;
  tree.omits_fill = true;
  return tree;
}

}  // namespace sinoflow
