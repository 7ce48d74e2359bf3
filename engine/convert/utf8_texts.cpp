#include "engine/convert/utf8_texts.hpp"

#include <cstring>

#include "runtime/core/plain_text.hpp"

namespace sinoflow {
namespace {

class Utf8Texts : public ChunkSource {
 public:
  explicit Utf8Texts(std::unique_ptr<ChunkSource> wide) : wide_(std::move(wide)), layout_(wide_->layout()) {
    layout_.sample.kind = SampleType::Kind::text;
  }

  const std::string& name() const override { return wide_->name(); }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return wide_->scratch_bytes(); }
  Bytes codec_bytes() const override { return wide_->codec_bytes() + 2 * layout_.sample.size; }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const bool is_stored = wide_->read(index, values, scratch);
    const Bytes size = layout_.sample.size;
    std::string text;
    for (Bytes item = 0, end = layout_.chunk_bytes(); item < end; item += size, text.clear()) {
      for (Bytes at = item; at < item + size; at += sizeof(std::uint32_t)) {
        std::uint32_t code = 0;
        std::memcpy(&code, &values[at], sizeof code);
        append_utf8(text, code);
      }
      text.resize(size);
      std::memcpy(&values[item], text.data(), size);
    }
    return is_stored;
  }

 private:
  std::unique_ptr<ChunkSource> wide_;
  ArrayLayout layout_;
};

}  // namespace

void narrow_to_utf8(TreeNode& node) {
  node.hold([wide = node.open] { return std::make_unique<Utf8Texts>(wide()); });
}

}  // namespace sinoflow
