#include "engine/convert/walker.hpp"
#include "formats/zarr/store.hpp"

namespace sinoflow {
namespace {

class ZarrWalker : public Walker {
 public:
  ZarrWalker(const std::filesystem::path& path, Items items) : Walker(path), store_(path), items_(items) {}

 private:
  Found identify(const std::string& path) override {
    return {!store_.find(path), std::filesystem::canonical(store_.path().string() + path)};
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
      node.kind = TreeNode::Kind::texts;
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

Tree zarr_tree(const std::filesystem::path& path, Items items) {
  Tree tree = ZarrWalker(path, items).walk();
  tree.masks_fill = zarr::Store(path).version() == 2;
  tree.omits_fill = true;
  return tree;
}

}  // namespace sinoflow
