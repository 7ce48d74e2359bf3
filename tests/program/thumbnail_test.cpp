#include "engine/report/thumbnail.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/array.hpp"

namespace sinoflow::testing {
namespace {

using namespace engine;

/// Shows the thumbnail these slices of a volume, one at a time.
void show_slices(Thumbnail& thumbnail, Pattern pattern, Range slices, const Array::Generator& value) {
  const Array array(thumbnail.volume(), DType::f32, value);
  std::vector<std::byte> memory(array.volume.slice_stride(pattern));
  for (std::size_t slice = slices.begin; slice < slices.end; ++slice) {
    const Block block = Block::at(memory.data(), array.volume, pattern, {slice, slice + 1});
    array.copy_to(block);
    thumbnail.take(block);
  }
}

TEST(ThumbnailTaking, TakesTheMeansOfAWideMiddlePlaneInEitherPattern) {
  const Shape shape{5, 3, 768};
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    MemoryBudget budget(1_MiB);
    Thumbnail thumbnail(ThumbnailKind::middle_row, shape, Crossing::middle_of(shape), pattern, budget);
    show_slices(thumbnail, pattern, {0, shape.slices(pattern)},
                [](std::size_t angle, std::size_t row, std::size_t column) {
                  return 10'000 * angle + 1000 * row + column;
                });
    ASSERT_EQ(thumbnail.shape(), (Shape{5, 1, 384}));
    for (std::size_t angle = 0; angle < 5; ++angle) {
      for (std::size_t point = 0; point < 384; ++point)
        ASSERT_EQ(thumbnail.points()[angle * 384 + point],
                  static_cast<float>(10'000 * angle + 1000 + 2 * point) + 0.5F);
    }
  }
}

TEST(ThumbnailTaking, TellsZerosAndNanFromWhatHasNotPassed) {
  MemoryBudget budget(1_MiB);
  Thumbnail thumbnail(ThumbnailKind::middle_column, {1, 4, 3}, {0, 2, 1}, Pattern::sinogram, budget);
  show_slices(thumbnail, Pattern::sinogram, {1, 3},
              [](std::size_t, std::size_t row, std::size_t) { return row == 1 ? 0.0F : NAN; });
  for (std::size_t row = 0; row < 4; ++row) {
    EXPECT_EQ(thumbnail.points()[row], 0);
    EXPECT_EQ(Thumbnail::was_seen(thumbnail.points()[row]), row == 1 || row == 2);
  }
}

}  // namespace
}  // namespace sinoflow::testing
