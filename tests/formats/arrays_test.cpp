#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "formats/arrays/array_copy.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow {
namespace {

constexpr SampleType eight_bytes{SampleType::Kind::unsigned_integer, 8};

/// Each item is its own place in the array, counted from 1. Past the edge it is `padding`.
std::vector<std::uint64_t> numbered_chunk(const ArrayLayout& layout, const Extent& index,
                                          std::uint64_t padding) {
  std::vector<std::uint64_t> items(product(layout.chunk));
  for (std::size_t item = 0; item < items.size(); ++item) {
    std::size_t place = 1;
    bool is_inside = true;
    for (std::size_t axis = index.size(), rest = item, stride = 1; axis-- > 0;) {
      const std::size_t at = index[axis] * layout.chunk[axis] + rest % layout.chunk[axis];
      is_inside = is_inside && at < layout.extent[axis];
      place += at * stride;
      stride *= layout.extent[axis];
      rest /= layout.chunk[axis];
    }
    items[item] = is_inside ? place : padding;
  }
  return items;
}

/// Gives numbered chunks, and expects to be given such.
class NumberedArray : public ChunkSource, public ChunkSink {
 public:
  explicit NumberedArray(ArrayLayout layout) : layout_(std::move(layout)) {}

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override { return {}; }
  bool read(const Extent& index, std::span<std::byte> values,
            std::span<std::byte> /*scratch*/) const override {
    std::memcpy(values.data(), numbered_chunk(layout_, index, ~0ULL).data(), values.size());
    return true;
  }
  void write(const Extent& index, std::span<const std::byte> values,
             std::span<std::byte> /*scratch*/) override {
    EXPECT_EQ(std::memcmp(values.data(), numbered_chunk(layout_, index, 0).data(), values.size()), 0);
    ++chunks_written;
  }

  std::atomic<std::size_t> chunks_written = 0;

 private:
  std::string name_;
  ArrayLayout layout_;
};

TEST(CopyingArrays, GivesEachNewChunkItsItemsAtAnyRankAndBudget) {
  std::mt19937 random(4);
  const IoPool pool({.cores = 3, .waiting = 2});
  for (std::size_t trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    CopyNeeds needs{.stored = {.sample = eight_bytes}};
    for (std::size_t axis = 0; axis <= trial % 4; ++axis) {
      needs.stored.extent.push_back(1 + random() % 9);
      needs.stored.chunk.push_back(1 + random() % 4);
      needs.chunk.push_back(1 + random() % 4);
    }
    // Chunks of the same shape are passed on as they are, with their padding.
    if (needs.chunk == needs.stored.chunk) ++needs.chunk[0];
    NumberedArray sink(needs.written());
    MemoryBudget budget(needs.least_memory() + trial % 3 * 16_KiB);
    copy_array(NumberedArray(needs.stored), sink, needs, Gaps::filled, {budget});
    EXPECT_EQ(sink.chunks_written, needs.written().grid().count());
  }
}

TEST(ChunkPool, SharesNoWorkspaceAndDoesEachTaskOnce) {
  const WorkspaceNeeds needs{100, {10, 1}};
  MemoryBudget budget(2 * needs.cost());
  const IoPool threads({.cores = 2, .waiting = 2});
  ChunkPool pool(budget, "test", needs, 2);
  std::vector<int> chunks(200);

  pool.for_each(chunks.size(), [&](std::size_t chunk, const Workspace& workspace) {
    const auto mark = static_cast<std::byte>(chunk);
    workspace.values.back() = workspace.scratch.front() = mark;
    std::this_thread::yield();
    EXPECT_EQ(workspace.values.back(), mark);
    EXPECT_EQ(workspace.scratch.front(), mark);
    ++chunks[chunk];
  });
  EXPECT_EQ(chunks, std::vector(200, 1));

  EXPECT_EQ(budget.leased(), budget.limit());
}

TEST(ChunkPool, ReportsItsProgressAndStopsWhenAsked) {
  struct Impatient : RunObserver {
    void progress(std::size_t done, std::size_t /*total*/) override { heard.push_back(done); }
    bool wants_to_stop() const override { return heard.size() == 3; }
    std::vector<std::size_t> heard;
  } observer;
  MemoryBudget budget(0);

  std::size_t started = 0;
  const auto count = [&](std::size_t /*chunk*/, const Workspace& /*workspace*/) { ++started; };
  const ProgressRange progress{.observer = &observer, .from = 20, .to = 100, .total = 100};
  EXPECT_THROW(ChunkPool(budget, "test", {}, 1).for_each(8, count, progress), Interrupted);
  EXPECT_EQ(observer.heard, (std::vector<std::size_t>{30, 40, 50}));
  EXPECT_EQ(started, 3U);
}

}  // namespace
}  // namespace sinoflow
