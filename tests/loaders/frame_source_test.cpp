#include "loaders/frames/frame_source.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace sinoflow::testing {
namespace {

using namespace loaders;

/// Frames of one pixel, which holds the frame's index. It counts how often each layer is decoded.
class CountedFrames : public Frames {
 public:
  CountedFrames(FrameLayout layout, std::vector<int>& decodings)
      : layout_(std::move(layout)), decodings_(decodings) {}

  const FrameLayout& layout() const override { return layout_; }
  std::unique_ptr<FrameReader> open(MemoryBudget& /*budget*/, Workers& /*workers*/) const override {
    return std::make_unique<Reader>(*this);
  }

 private:
  struct Reader : FrameReader {
    explicit Reader(const CountedFrames& owner) : frames(owner) {}

    void read(const FrameWindow& window) override {
      const Layers& layers = frames.layout_.layers.projection;
      for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
        const std::size_t layer = layers.index_of(frame);
        if (frame == std::max(window.frames.begin, layers[layer].begin)) ++frames.decodings_[layer];
        *reinterpret_cast<std::uint16_t*>(window.line(frame, 0)) = static_cast<std::uint16_t>(frame);
      }
    }

    const CountedFrames& frames;
  };

  FrameLayout layout_;
  std::vector<int>& decodings_;
};

TEST(FrameSource, BlocksOfAnySizeDecodeEachLayerOnce) {
  const FrameLayout layout{.shape = {20, 1, 1}, .granule = {6, 1}, .layers = {layers_of({5, 25}, 6), {}}};
  ASSERT_EQ(layout.layers.projection.cuts, (std::vector<std::size_t>{0, 1, 7, 13, 19, 20}));
  Workers workers(1);
  for (std::size_t size = 1; size <= 20; ++size) {
    std::vector<int> decodings(5);
    const CountedFrames frames(layout, decodings);
    MemoryBudget budget(source_staging(layout).total({}));
    const std::unique_ptr<Source> source = source_of(frames, budget, workers);
    std::vector<std::uint16_t> pixels(20);
    const Block all{
        reinterpret_cast<std::byte*>(pixels.data()), DType::u16, Pattern::projection, {0, 20}, 1, 1, 2};
    for (std::size_t first = 0; first < 20; first += size)
      source->read(all.part(all.slices.piece(first, size)));
    for (std::size_t frame = 0; frame < 20; ++frame) ASSERT_EQ(pixels[frame], frame) << size;
    EXPECT_EQ(decodings, std::vector<int>(5, 1)) << size;
  }
}

TEST(FrameSource, InterleavedChunksShareALayer) {
  EXPECT_EQ(layers_of(std::vector<std::size_t>{0, 7, 0, 7, 1, 8, 1}).cuts,
            (std::vector<std::size_t>{0, 4, 7}));
}

TEST(FrameSource, OfLargeLayersOnlyTheSmallerIsKept) {
  const FrameLayout tiles{.shape = {1800, 2048, 2048},
                          .granule = {4, 16},
                          .layers = {layers_of({0, 1800}, 4), layers_of({0, 2048}, 16)}};
  EXPECT_TRUE(access_to(tiles, Pattern::projection).efficient);
  EXPECT_FALSE(access_to(tiles, Pattern::sinogram).efficient);
  EXPECT_EQ(source_staging(tiles).shared, 32_MiB);
}

}  // namespace
}  // namespace sinoflow::testing
