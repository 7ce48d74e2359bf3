#include "engine/convert/tree.hpp"

#include <algorithm>
#include <utility>

namespace sinoflow {
namespace {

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

}  // namespace

std::unique_ptr<ChunkSource> values_at_hand(const std::string& path, const Extent& extent, SampleType sample,
                                            std::vector<std::byte> values) {
  return std::make_unique<ValuesAtHand>(path, extent, sample, std::move(values));
}

void TreeNode::hold(std::function<std::unique_ptr<ChunkSource>()> opener) {
  const std::unique_ptr<ChunkSource> source = opener();
  kind = Kind::chunked;
  layout = source->layout();
  decoding = source->decoding();
  open = std::move(opener);
}

const TreeNode* Tree::find(const std::string& path) const {
  const auto node = std::ranges::find(nodes, path, &TreeNode::path);
  if (node == nodes.end()) return nullptr;
  return node->kind == TreeNode::Kind::alias ? find(node->target) : &*node;
}

}  // namespace sinoflow
