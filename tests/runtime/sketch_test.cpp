#include "runtime/report/sketch.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "runtime/report/memory_history.hpp"

namespace sinoflow::testing {
namespace {

/// Shows the sketch these slices of a volume whose voxels are `value(angle, row, column)`, one at a time.
template <class Function>
void show_slices(Sketch& sketch, Pattern pattern, Range slices, Function value) {
  const Volume volume{.shape = sketch.volume()};
  std::vector<float> memory(volume.slice_stride(pattern) / sizeof(float));
  for (std::size_t slice = slices.begin; slice < slices.end; ++slice) {
    const Block block =
        Block::at(reinterpret_cast<std::byte*>(memory.data()), volume, pattern, {slice, slice + 1});
    const View<float> view = block.view<float>();
    for (std::size_t angle = view.angles.begin; angle < view.angles.end; ++angle) {
      for (std::size_t row = view.rows.begin; row < view.rows.end; ++row) {
        for (std::size_t column = 0; column < view.columns; ++column)
          view.line(angle, row)[column] = static_cast<float>(value(angle, row, column));
      }
    }
    sketch.take(block);
  }
}

TEST(Sketching, TakesTheMeansOfAWideMiddlePlaneInEitherPattern) {
  const Shape shape{5, 3, 768};
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    MemoryBudget budget(1_MiB);
    Sketch sketch(SketchKind::middle_row, shape, Crossing::middle_of(shape), pattern, budget);
    show_slices(sketch, pattern, {0, shape.slices(pattern)},
                [](std::size_t angle, std::size_t row, std::size_t column) {
                  return 10'000 * angle + 1000 * row + column;
                });
    ASSERT_EQ(sketch.shape(), (Shape{5, 1, 384}));
    for (std::size_t angle = 0; angle < 5; ++angle) {
      for (std::size_t point = 0; point < 384; ++point)
        ASSERT_EQ(sketch.points()[angle * 384 + point],
                  static_cast<float>(10'000 * angle + 1000 + 2 * point) + 0.5F);
    }
  }
}

TEST(Sketching, TellsZerosAndNanFromWhatHasNotPassed) {
  MemoryBudget budget(1_MiB);
  Sketch sketch(SketchKind::middle_column, {1, 4, 3}, {0, 2, 1}, Pattern::sinogram, budget);
  show_slices(sketch, Pattern::sinogram, {1, 3},
              [](std::size_t, std::size_t row, std::size_t) { return row == 1 ? 0.0F : NAN; });
  for (std::size_t row = 0; row < 4; ++row) {
    EXPECT_EQ(sketch.points()[row], 0);
    EXPECT_EQ(Sketch::was_seen(sketch.points()[row]), row == 1 || row == 2);
  }
}

TEST(MemoryHistory, StaysSmallAndEvenAndKeepsABriefPeak) {
  constexpr int count = 20'000;
  MemoryHistory history;
  for (int tick = 0; tick < count; ++tick)
    history.add({static_cast<double>(tick), tick == 777 ? 9_MiB : 1_MiB});
  const std::vector<MemoryHistory::Reading> readings = history.readings();
  EXPECT_LE(readings.size(), MemoryHistory::most_readings);
  EXPECT_EQ(std::ranges::max(readings, {}, &MemoryHistory::Reading::resident).seconds, 777);
  EXPECT_EQ(readings.back().seconds, count - 1);
  for (std::size_t index = 1; index < readings.size(); ++index) {
    ASSERT_GT(readings[index].seconds, readings[index - 1].seconds);
    ASSERT_LT(readings[index].seconds, readings[index - 1].seconds + count / 100.0);
  }
}

}  // namespace
}  // namespace sinoflow::testing
