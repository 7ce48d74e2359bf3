// A median is a selection, so the device must give the host's bits.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName median{"httomolibgpu.misc.corr", "median_filter"};
const MethodName dezinger{"httomolibgpu.misc.corr", "remove_outlier"};
const MethodName tomopy_dezinger{"tomopy.misc.corr", "remove_outlier"};

void expect_the_hosts_medians(const MethodName& name, const Arguments& arguments, const Array& input) {
  const Array expected = run_method(name, arguments, input).output;
  for (const RigOptions& options : {RigOptions{Pattern::projection, 16}, RigOptions{Pattern::sinogram, 2}}) {
    EXPECT_TRUE(same_bits(run_on_device(name, arguments, input, options).output, expected))
        << name_of(input.volume.dtype) << " by " << name_of(*options.pattern);
  }
}

std::vector<Array> of_each_type(const Shape& shape) {
  return {Array::random(shape, DType::u16, 0, 65536, 1), Array::random(shape, DType::f32, -30000, 30000, 2)};
}

// More than a strip of lines, an odd number of them, and more than a block's columns; and hardly anything.
const Shape awkward_shapes[] = {{19, 3, 131}, {3, 18, 5}, {1, 1, 1}, {2, 2, 2}};

TEST(DeviceMedian, OfCubesOfThreeHasTheHostsBits) {
  for (const Shape& shape : awkward_shapes) {
    for (const Array& input : of_each_type(shape)) {
      expect_the_hosts_medians(median, {}, input);
      expect_the_hosts_medians(dezinger, {{"dif", 15000.0}}, input);
    }
  }
}

TEST(DeviceMedian, OfSquaresOfThreeHasTheHostsBits) {
  for (const Shape& shape : awkward_shapes) {
    for (const Array& input : of_each_type(shape)) {
      for (const int axis : {0, 1})
        expect_the_hosts_medians(tomopy_dezinger, {{"dif", 9000.0}, {"axis", axis}}, input);
    }
  }
}

TEST(DeviceMedian, OfCubesOfFiveHasTheHostsBits) {
  for (const Shape& shape : awkward_shapes) {
    for (const Array& input : of_each_type(shape)) {
      expect_the_hosts_medians(median, {{"kernel_size", 5}}, input);
      expect_the_hosts_medians(dezinger, {{"kernel_size", 5}, {"dif", 22000.0}}, input);
      expect_the_hosts_medians({"tomopy.misc.corr", "median_filter3d"}, {{"size", 5}}, input);
    }
  }
}

TEST(DeviceMedian, OfLargerCubesHasTheHostsBits) {
  for (const Array& input : of_each_type({6, 7, 9})) {
    expect_the_hosts_medians(median, {{"kernel_size", 7}}, input);
    expect_the_hosts_medians(dezinger, {{"kernel_size", 7}, {"dif", 30000.0}}, input);
  }
  expect_the_hosts_medians(median, {{"kernel_size", 13}}, Array::random({2, 3, 8}, DType::u16, 0, 9, 3));
}

TEST(DeviceMedian, OfDiscsAndOtherSquaresHasTheHostsBits) {
  for (const Array& input : of_each_type({5, 4, 11})) {
    for (const int axis : {0, 1, 2}) {
      SCOPED_TRACE(axis);
      for (const int size : {3, 7})
        expect_the_hosts_medians(median, {{"kernel_size", size}, {"axis", axis}}, input);
      for (const int size : {1, 2, 3, 12}) {
        expect_the_hosts_medians(tomopy_dezinger, {{"dif", 500.0}, {"size", size}, {"axis", axis}}, input);
      }
    }
  }
  expect_the_hosts_medians(median, {{"axis", 0}}, Array::random({2, 3, 131}, DType::f32, 0, 1, 4));
}

TEST(DeviceDezingers, ReplaceFromExactlyTheDifferenceOn) {
  for (const DType dtype : {DType::u16, DType::f32}) {
    const Array input = Array::random({4, 5, 20}, DType::u16, 0, 7, 5).as(dtype);
    for (const int size : {3, 5}) {
      for (const double difference : {1.5, 2.0, 1e9}) {
        expect_the_hosts_medians(dezinger, {{"kernel_size", size}, {"dif", difference}}, input);
      }
      for (const double difference : {-1e9, -2.0, -1.5, 0.0, 2.0}) {
        expect_the_hosts_medians(tomopy_dezinger, {{"size", size}, {"dif", difference}}, input);
      }
    }
  }
}

TEST(DeviceMedian, RanksNanInfinityAndSignedZerosAsTheHostDoes) {
  const double kinds[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1, -1};
  const Array choice = Array::random({5, 4, 33}, DType::u16, 0, std::size(kinds), 6);
  const Array input(choice.shape(), DType::f32,
                    [&](auto... at) { return kinds[static_cast<std::size_t>(choice(at...))]; });
  for (const int size : {3, 5}) {
    expect_the_hosts_medians(median, {{"kernel_size", size}}, input);
    expect_the_hosts_medians(dezinger, {{"kernel_size", size}, {"dif", 1.0}}, input);
    expect_the_hosts_medians(tomopy_dezinger, {{"size", size}, {"dif", 0.0}}, input);
  }
}

}  // namespace
}  // namespace sinoflow::testing
