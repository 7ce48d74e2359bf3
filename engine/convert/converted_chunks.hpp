#pragma once

#include <functional>
#include <memory>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::engine {

/// The chunks of another source, with their items changed in place to another type that is no smaller.
class ConvertedChunks : public ChunkSource {
 public:
  using Converter = std::function<void(std::span<std::byte> chunk)>;

  /// `convert` allocates at most `extra` bytes.
  ConvertedChunks(std::unique_ptr<ChunkSource> stored, SampleType sample, Bytes extra, Converter convert)
      : stored_(std::move(stored)), layout_(stored_->layout()), extra_(extra), convert_(std::move(convert)) {
    layout_.sample = sample;
  }

  const std::string& name() const override { return stored_->name(); }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override {
    return {stored_->decoding().scratch, stored_->decoding().codec + extra_};
  }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const bool is_stored = stored_->read(index, values, scratch);
    convert_(values.first(layout_.chunk_bytes()));
    return is_stored;
  }

 private:
  std::unique_ptr<ChunkSource> stored_;
  ArrayLayout layout_;
  Bytes extra_;
  Converter convert_;
};

}  // namespace sinoflow::engine
