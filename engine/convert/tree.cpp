#include "engine/convert/tree.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/convert/converted_chunks.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::engine {

void TreeNode::hold(std::function<std::unique_ptr<ChunkSource>()> opener) {
  const std::unique_ptr<ChunkSource> source = opener();
  kind = Kind::chunked;
  layout = source->layout();
  decoding = source->decoding();
  open = std::move(opener);
}

void TreeNode::narrow_to_utf8() {
  const Bytes size = layout.sample.size;
  const auto narrow = [size](std::span<std::byte> chunk) {
    std::string text;
    for (Bytes item = 0; item < chunk.size(); item += size, text.clear()) {
      for (Bytes at = item; at < item + size; at += sizeof(std::uint32_t)) {
        std::uint32_t code = 0;
        std::memcpy(&code, &chunk[at], sizeof code);
        append_utf8(text, code);
      }
      text.resize(size);
      std::memcpy(&chunk[item], text.data(), size);
    }
  };
  SampleType sample = layout.sample;
  sample.kind = SampleType::Kind::text;
  hold([=, wide = open] { return std::make_unique<ConvertedChunks>(wide(), sample, 2 * size, narrow); });
}

const TreeNode* Tree::find(const std::string& path) const {
  const auto node = std::ranges::find(nodes, path, &TreeNode::path);
  if (node == nodes.end()) return nullptr;
  return node->kind == TreeNode::Kind::alias ? find(node->target) : &*node;
}

}  // namespace sinoflow::engine
