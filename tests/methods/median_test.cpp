#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/rank_reference.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::HasSubstr;

const MethodName median_filter{"httomolibgpu.misc.corr", "median_filter"};
const MethodName remove_outlier{"httomolibgpu.misc.corr", "remove_outlier"};
const MethodName tomopy_remove_outlier{"tomopy.misc.corr", "remove_outlier"};
const MethodName tomopy_median_filter{"tomopy.misc.corr", "median_filter"};
const MethodName tomopy_median_filter3d{"tomopy.misc.corr", "median_filter3d"};
const MethodName tomopy_remove_outlier3d{"tomopy.misc.corr", "remove_outlier3d"};

using Offset = std::array<long, 3>;
using Extension = std::size_t (*)(std::size_t centre, long index, std::size_t length);

std::size_t own_index(std::size_t centre, long index, std::size_t length) {
  return index < 0 || index >= static_cast<long>(length) ? centre : index;
}
std::size_t edge(std::size_t /*centre*/, long index, std::size_t length) {
  return std::clamp(index, 0L, static_cast<long>(length) - 1);
}
std::size_t symmetric(std::size_t /*centre*/, long index, std::size_t length) {
  return reflected(index, length);
}

/// Those offsets of a cube of side `size` that `wanted` accepts.
std::vector<Offset> offsets(long size, const std::function<bool(const Offset&)>& wanted) {
  std::vector<Offset> found;
  for (long index = 0; index < size * size * size; ++index) {
    const Offset offset{index / size / size - size / 2, index / size % size - size / 2,
                        index % size - size / 2};
    if (wanted(offset)) found.push_back(offset);
  }
  return found;
}

std::vector<Offset> cube(long size) {
  return offsets(size, [](const Offset&) { return true; });
}

Array plain_medians(const Array& input, const std::vector<Offset>& window, Extension extend) {
  const Shape shape = input.shape();
  std::vector<double> values(window.size());
  return {shape, input.volume.dtype, [&](std::size_t a, std::size_t y, std::size_t x) {
            double* value = values.data();
            for (const auto& [da, dy, dx] : window) {
              *value++ = input(extend(a, static_cast<long>(a) + da, shape.angles),
                               extend(y, static_cast<long>(y) + dy, shape.rows),
                               extend(x, static_cast<long>(x) + dx, shape.columns));
            }
            return upper_median(values);
          }};
}

Array replaced(const Array& input, const Array& medians, DType dtype,
               const std::function<bool(float)>& by_excess) {
  return {input.shape(), dtype, [&](auto... at) {
            return by_excess(static_cast<float>(input(at...) - medians(at...))) ? medians(at...)
                                                                                : input(at...);
          }};
}

/// The whole range of uint16, and floats of both signs.
Array noise(Shape shape, DType dtype) {
  return Array::random(shape, dtype, dtype == DType::u16 ? 0 : -30000, 65536, shape.voxels());
}

void expect_everywhere(const MethodName& name, const Arguments& arguments, const Array& input,
                       const Array& expected) {
  SCOPED_TRACE(::testing::Message() << name_of(input.volume.dtype) << ", " << input.shape().columns
                                    << " columns");
  on_every_isa([&] {
    EXPECT_TRUE(same_bits(run_method(name, arguments, input, {Pattern::projection, 1}).output, expected));
    EXPECT_TRUE(same_bits(run_method(name, arguments, input, {Pattern::sinogram, 2}).output, expected));
  });
}

void expect_plain_cubes(long size, Shape shape) {
  SCOPED_TRACE(size);
  for (const DType dtype : {DType::u16, DType::f32}) {
    const Array input = noise(shape, dtype);
    const Array medians = plain_medians(input, cube(size), own_index);
    expect_everywhere(median_filter, {{"kernel_size", size}}, input, medians);
    expect_everywhere(
        remove_outlier, {{"kernel_size", size}, {"dif", 20000}}, input,
        replaced(input, medians, dtype, [](float excess) { return std::abs(excess) >= 20000; }));
  }
}

TEST(Median, OfSideThreeMatchesPlainLoops) {
  for (const Shape shape :
       {Shape{1, 1, 1}, Shape{3, 2, 31}, Shape{1, 5, 32}, Shape{4, 3, 33}, Shape{6, 11, 75}}) {
    expect_plain_cubes(3, shape);
  }
}

TEST(Median, OfLargerCubesTakesTheCentresIndexOutside) {
  expect_plain_cubes(5, {5, 4, 37});
  expect_plain_cubes(5, {23, 21, 37});
  expect_plain_cubes(7, {2, 4, 19});
  expect_plain_cubes(9, {5, 2, 5});
  expect_plain_cubes(11, {1, 3, 7});
  expect_plain_cubes(13, {2, 1, 8});
}

TEST(Median, WithAnAxisIsOverADisc) {
  for (const int axis : {0, 1, 2}) {
    for (const long radius : {1, 2, 3}) {
      const Array input = noise({4, 3, 35}, radius == 2 ? DType::f32 : DType::u16);
      const auto disc = offsets(2 * radius + 1, [&](const Offset& at) {
        return at[axis] == 0 && at[0] * at[0] + at[1] * at[1] + at[2] * at[2] <= radius * radius;
      });
      expect_everywhere(median_filter, {{"kernel_size", 2 * radius + 1}, {"axis", axis}}, input,
                        plain_medians(input, disc, edge));
    }
  }
}

TEST(TomopyPlaneMedians, MatchPlainLoopsForAnySizeAndAxis) {
  for (const int axis : {0, 1, 2}) {
    for (const long size : {1, 2, 3, 4, 9}) {
      const Shape shape = size == 9 ? Shape{2, 3, 4} : Shape{3, 4, 45};
      const auto square = offsets(size, [&](const Offset& at) { return at[axis] == 0; });
      for (const DType dtype : {DType::u16, DType::f32}) {
        SCOPED_TRACE(::testing::Message() << "size " << size << ", axis " << axis);
        const Array input = noise(shape, dtype);
        const Array medians = plain_medians(input, square, symmetric);
        expect_everywhere(tomopy_median_filter, {{"size", size}, {"axis", axis}}, input,
                          medians.as(DType::f32));
        expect_everywhere(tomopy_remove_outlier, {{"dif", 9000}, {"size", size}, {"axis", axis}}, input,
                          replaced(input, medians, DType::f32, [](float excess) { return excess >= 9000; }));
      }
    }
  }
}

TEST(TomopyCubeMedians, RoundTheirSizeDownAndKeepTheType) {
  const Array input = noise({4, 3, 33}, DType::u16);
  for (const auto& [size, side] : {std::pair{1, 3}, std::pair{4, 3}, std::pair{5, 5}}) {
    const Array medians = plain_medians(input, cube(side), own_index);
    expect_everywhere(tomopy_median_filter3d, {{"size", size}}, input, medians);
    expect_everywhere(tomopy_remove_outlier3d, {{"size", size}, {"dif", 0}}, input, medians);
    expect_everywhere(
        tomopy_remove_outlier3d, {{"size", size}, {"dif", 9000}}, input,
        replaced(input, medians, DType::u16, [](float excess) { return std::abs(excess) >= 9000; }));
  }
}

TEST(Dezingers, ReplaceFromExactlyTheDifferenceOn) {
  const Array input = Array::random({3, 3, 40}, DType::u16, 0, 9, 1);
  const Array cubes = plain_medians(input, cube(3), own_index);
  const auto square = offsets(3, [](const Offset& at) { return at[0] == 0; });
  const Array squares = plain_medians(input, square, symmetric);
  for (const double dif : {-1e9, -2.5, -2.0, 0.0, 0.1, 2.0, 2.5, 1e9}) {
    SCOPED_TRACE(dif);
    for (const DType dtype : {DType::u16, DType::f32}) {
      expect_everywhere(tomopy_remove_outlier, {{"dif", dif}}, input.as(dtype),
                        replaced(input, squares, DType::f32, [&](float excess) { return excess >= dif; }));
      expect_everywhere(median_filter, {{"dif", dif}}, input.as(dtype),
                        replaced(input, cubes, dtype, [&](float excess) { return std::abs(excess) >= dif; }));
    }
  }
}

TEST(Median, GivesOneAnswerInBothPatternsForNanAndSignedZeros) {
  const double odd_values[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1.0};
  const Array choice = Array::random({5, 6, 40}, DType::u16, 0, std::size(odd_values), 2);
  const Array input(choice.shape(), DType::f32,
                    [&](auto... at) { return odd_values[static_cast<std::size_t>(choice(at...))]; });
  for (const int size : {3, 5}) {
    for (const double dif : {0.0, 0.5}) {
      const Arguments arguments{{"kernel_size", size}, {"dif", dif}};
      expect_everywhere(median_filter, arguments, input, run_method(median_filter, arguments, input).output);
    }
  }
}

TEST(Median, AsksForAHaloOnlyWhereItsWindowCrossesSlices) {
  Array input = noise({4, 4, 4}, DType::u16);
  const auto halo = [&](const MethodName& name, const Arguments& arguments) {
    const PerPattern<std::size_t> reach = MethodRig(name, arguments, input).needs().halo;
    return std::pair<int, int>(reach.projection, reach.sinogram);
  };
  EXPECT_EQ(halo(median_filter, {{"kernel_size", 7}}), std::pair(3, 3));
  EXPECT_EQ(halo(median_filter, {{"axis", "auto"}}), std::pair(0, 1));
  input.volume.auto_axis = Pattern::sinogram;
  EXPECT_EQ(halo(tomopy_remove_outlier, {{"dif", 1}, {"size", 4}}), std::pair(2, 0));
}

TEST(Dezingers, AloneFilterTheDarkAndTheFlat) {
  const Array input = noise({2, 2, 2}, DType::u16);
  EXPECT_TRUE(MethodRig(remove_outlier, {}, input).needs().filters_references);
  EXPECT_TRUE(MethodRig(tomopy_remove_outlier, {{"dif", 1}}, input).needs().filters_references);
  EXPECT_FALSE(MethodRig(tomopy_median_filter, {}, input).needs().filters_references);
  EXPECT_FALSE(MethodRig(tomopy_remove_outlier3d, {{"dif", 1}}, input).needs().filters_references);
  EXPECT_FALSE(MethodRig(median_filter, {{"dif", 1}}, input).needs().filters_references);
}

TEST(Median, RefusesWhatItCannotMean) {
  const Array input = noise({2, 2, 2}, DType::u16);
  EXPECT_THAT(error_of([&] {
                run_method(median_filter, {{"kernel_size", 4}}, input);
              }),
              HasSubstr("'kernel_size'"));
  EXPECT_THAT(error_of([&] { run_method(remove_outlier, {{"dif", 0}}, input); }), HasSubstr("'dif'"));
}

}  // namespace
}  // namespace sinoflow::testing
