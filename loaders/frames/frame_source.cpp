#include "loaders/frames/frame_source.hpp"

#include <algorithm>

#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

Bytes slice_bytes(const FrameLayout& frames, Pattern pattern) {
  return frames.shape.lines(pattern) * frames.shape.columns * size_of(frames.dtype);
}

/// What keeping a layer takes. One that is a single slice is never cut.
Bytes layer_bytes(const FrameLayout& frames, Pattern pattern) {
  const std::size_t slices = frames.layers[pattern].thickest();
  return slices > 1 ? slices * slice_bytes(frames, pattern) : 0;
}

bool is_efficient(const FrameLayout& frames, Pattern pattern) {
  // Beyond this, the pattern with the smaller layers wins, even at the price of re-slicing.
  constexpr Bytes small_layer = 64_MiB;
  const Bytes own = std::max(layer_bytes(frames, pattern), small_layer);
  const Bytes others = std::max(layer_bytes(frames, other(pattern)), small_layer);
  if (own != others) return own < others;

  constexpr std::size_t thick_block = 32;
  const std::size_t granule = frames.granule[pattern];
  const bool is_thin = granule <= thick_block && 2 * granule <= frames.shape.slices(pattern);
  return is_thin || granule <= frames.granule[other(pattern)];
}

Bytes kept_bytes(const FrameLayout& frames) {
  Bytes most = 0;
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    if (is_efficient(frames, pattern)) most = std::max(most, layer_bytes(frames, pattern));
  }
  return most;
}

class FrameSource : public Source {
 public:
  FrameSource(const Frames& frames, MemoryBudget& budget, Workers& workers)
      : frames_(frames),
        layout_(frames.layout()),
        reader_(frames.open(budget, workers)),
        memory_(budget, owners::io_staging, kept_bytes(layout_)) {}

  void read(const Block& block) override {
    if (block.slices.empty()) return;
    const Bytes needed = layer_bytes(layout_, block.pattern);
    if (needed == 0 || needed > memory_.size()) {
      decode(block);
      return;
    }
    const Layers& layers = layout_.layers[block.pattern];
    const Range first = layers[layers.index_of(block.slices.begin)];
    const Range last = layers[layers.index_of(block.slices.end - 1)];
    Range whole = block.slices;
    if (!block.slices.contains(first)) {
      copy_from(first, block);
      whole.begin = first.end;
    }
    const bool cuts_last = last != first && !block.slices.contains(last);
    if (cuts_last) whole.end = last.begin;
    if (whole.begin < whole.end) decode(block.part(whole));
    if (cuts_last) copy_from(last, block);
  }

  std::optional<ConstBlock> lend(Pattern pattern) override { return frames_.in_memory(pattern); }

 private:
  void decode(const Block& block) {
    const bool by_angle = block.pattern == Pattern::projection;
    reader_->read({block.data, block.angles(), block.rows(),
                   by_angle ? block.slice_stride : block.line_bytes(),
                   by_angle ? block.line_bytes() : block.slice_stride});
  }

  void copy_from(Range layer, const Block& block) {
    if (kept_.pattern != block.pattern || kept_.slices != layer) {
      Block fresh = block;
      fresh.data = memory_.data();
      fresh.slices = layer;
      fresh.slice_stride = slice_bytes(layout_, block.pattern);
      kept_ = {};  // In case decoding fails.
      decode(fresh);
      kept_ = fresh;
    }
    const Range shared = layer.overlap(block.slices);
    for (std::size_t slice = shared.begin; slice < shared.end; ++slice)
      std::ranges::copy(kept_.slice(slice), block.slice(slice).begin());
  }

  const Frames& frames_;
  const FrameLayout& layout_;
  std::unique_ptr<FrameReader> reader_;
  Buffer memory_;
  Block kept_;
};

}  // namespace

Access access_to(const FrameLayout& frames, Pattern pattern) {
  return {.efficient = is_efficient(frames, pattern),
          .granule = frames.granule[pattern],
          .scattered = frames.scattered[pattern]};
}

Staging source_staging(const FrameLayout& frames) {
  return frames.staging + Staging{Buffer::cost(kept_bytes(frames))};
}

std::unique_ptr<Source> source_of(const Frames& frames, MemoryBudget& budget, Workers& workers) {
  return std::make_unique<FrameSource>(frames, budget, workers);
}

}  // namespace sinoflow::loaders
