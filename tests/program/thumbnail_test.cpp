#include "engine/report/thumbnail.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "engine/report/slice_crops.hpp"
#include "tests/support/array.hpp"

namespace sinoflow::testing {
namespace {

using namespace engine;

/// Shows the thumbnail these slices of a volume, one at a time.
void show_slices(auto& thumbnail, Pattern pattern, Range slices, const Array& array) {
  std::vector<std::byte> memory(array.volume.slice_stride(pattern));
  for (std::size_t slice = slices.begin; slice < slices.end; ++slice) {
    const Block block = Block::at(memory.data(), array.volume, pattern, {slice, slice + 1});
    array.copy_to(block);
    thumbnail.take(block);
  }
}

void show_slices(Thumbnail& thumbnail, Pattern pattern, Range slices, const Array::Generator& value) {
  show_slices(thumbnail, pattern, slices, Array(thumbnail.volume(), DType::f32, value));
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

/// A grain far from the axis, on a ramp whose mask has a much higher rim.
Array slice_with_grain() {
  return {{700, 2, 700}, DType::f32, [](double y, double row, double x) {
            if (row == 0 || std::hypot(y - 350, x - 350) > 300) return 0.0;
            return 10 + 1e-3 * x + 1e-4 * y + (std::hypot(y - 110, x - 400) < 20 ? 1 : 0);
          }};
}

void expect_voxels(const SliceCrops::Crop& crop, const Array& volume) {
  ASSERT_EQ(crop.points.size(), 384 * 384);
  for (std::size_t point = 0; point < crop.points.size(); ++point) {
    ASSERT_TRUE(Thumbnail::was_seen(crop.points[point]));
    ASSERT_EQ(crop.points[point], volume(crop.y.begin + point / 384, 1, crop.x.begin + point % 384));
  }
}

TEST(SliceCropping, ShowsTheAxisAndAnEdgeOfTheSampleVoxelForVoxel) {
  const Array volume = slice_with_grain();
  MemoryBudget budget(2_MiB);
  SliceCrops crops(volume.shape(), budget);
  show_slices(crops, Pattern::sinogram, {0, 2}, volume);
  EXPECT_EQ(crops.at_axis().x, (Range{158, 542}));
  expect_voxels(crops.at_axis(), volume);
  const SliceCrops::Crop edge = crops.at_edge().value();
  EXPECT_EQ(edge.y, (Range{0, 384}));
  EXPECT_NEAR(static_cast<double>(edge.x.begin + 192), 400, 28);
  expect_voxels(edge, volume);
}

TEST(SliceCropping, ShowsTheAxisAloneWhereTheSliceComesInLines) {
  const Array volume = slice_with_grain();
  MemoryBudget budget(2_MiB);
  SliceCrops crops(volume.shape(), budget);
  show_slices(crops, Pattern::projection, {0, 700}, volume);
  expect_voxels(crops.at_axis(), volume);
  EXPECT_FALSE(crops.at_edge());
}

}  // namespace
}  // namespace sinoflow::testing
