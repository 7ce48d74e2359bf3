#include <fmt/format.h>

#include <algorithm>

#include "engine/convert/attributes.hpp"
#include "engine/convert/walker.hpp"
#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/objects.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

std::string change_warning(const std::string& place, SampleType sample) {
  return fmt::format("'{}' keeps its values, but becomes {}", place, type_name(sample));
}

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
  Hdf5Walker(const std::filesystem::path& path, Items items) : Walker(path), file_(path), items_(items) {}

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
    const std::optional<SampleType> item = dataset.item_type(items_);
    // Short texts become strings of any length, which all readers of Zarr know.
    const bool is_chunked =
        item && (item->kind != SampleType::Kind::text ||
                 dataset.size() > hdf5::largest_whole_read / std::max<Bytes>(item->size, 16));
    try {
      if (!is_chunked) return find_texts(node, hdf5::read_whole(file_, node.path));
      // A virtual one holds no file, and opening it again would take much memory for a moment.
      const auto kept = dataset.is_virtual() ? std::make_shared<const hdf5::Dataset>(dataset) : nullptr;
      node.hold([file = file_, path = node.path, items = items_, kept] {
        return hdf5::chunks_of(kept ? *kept : file.open(path), items);
      });
      if (!dataset.is_stored_as(*item)) warn(change_warning(node.path, *item));

      return 0;
    } catch (const Error& error) {
      // A copy without its frames would be no copy. A missing source is like a link that leads nowhere.
      if (dataset.extent().size() < 3 && (!is_chunked || dataset.is_virtual())) {
        leave_out(node.path, error.cause());
        return std::nullopt;
      }
      if (is_chunked) throw;
      throw Error(fmt::format("{} cannot be copied: {}", dataset.name(), error.cause()));
    }
  }

  Bytes find_texts(TreeNode& node, const hdf5::Contents& contents) {
    node.kind = TreeNode::Kind::texts;
    node.layout.extent = contents.extent;
    node.texts = [file = file_, path = node.path] { return hdf5::read_whole(file, path).texts; };
    return heap_bytes(contents.texts);
  }

  hdf5::File file_;
  Items items_;
};

}  // namespace

Tree hdf5_tree(const std::filesystem::path& path, Items items) {
  Tree tree = Hdf5Walker(path, items).walk();
  hdf5::release_closed_files();
  return tree;
}

}  // namespace sinoflow
