#include "engine/convert/tree.hpp"

#include <algorithm>
#include <utility>

namespace sinoflow {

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
