#include <gtest/gtest.h>

#include <array>
#include <cfloat>
#include <cmath>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName gpu_sorting{"httomolibgpu.prep.stripe", "remove_stripe_based_sorting"};
const MethodName gpu_all{"httomolibgpu.prep.stripe", "remove_all_stripe"};
const MethodName tomopy_sorting{"tomopy.prep.stripe", "remove_stripe_based_sorting"};
const MethodName tomopy_all{"tomopy.prep.stripe", "remove_all_stripe"};

void expect_the_hosts_bits(const MethodName& name, const Arguments& arguments, const Array& input) {
  EXPECT_TRUE(
      same_bits(run_on_device(name, arguments, input).output, run_method(name, arguments, input).output));
}

/// Where a gain is negative, the host keeps the sign of a zero.
void expect_the_hosts_numbers(const MethodName& name, const Arguments& arguments, const Array& input) {
  const Array expected = run_method(name, arguments, input).output;
  EXPECT_EQ(largest_difference(run_on_device(name, arguments, input).output, expected), 0);
}

/// A swaying object with noise, and with a dead, a flickering and a wide stripe that move from row to row.
Array striped_sinograms(const Shape& shape) {
  const Array noise = Array::random(shape, DType::f32, -0.02, 0.02, 5);
  return {shape, DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
            const std::size_t place = (x + 8 * y) % 50;
            if (place == 9) return 0.5;
            const double object =
                1 + 0.1 * std::sin(0.02 * static_cast<double>(x) + 0.01 * static_cast<double>(a));
            return object + noise(a, y, x) * (place == 22 ? 15 : 1) + (place >= 33 && place < 37 ? 0.4 : 0);
          }};
}

TEST(DeviceStripeSorting, HasTheHostsBitsForAnySize) {
  const Array input = Array::random({9, 2, 83}, DType::f32, -1, 1, 1);
  for (const int size : {1, 2, 3, 8, 11, 21, 40, 61, 300}) {
    SCOPED_TRACE(size);
    expect_the_hosts_bits(gpu_sorting, {{"size", size}}, input);
  }
  expect_the_hosts_bits(gpu_sorting, {{"size", 61}}, Array::random({131, 1, 7}, DType::f32, -1, 1, 2));
}

TEST(DeviceStripeSorting, HasTheHostsBitsInTwoDimensions) {
  for (const auto& [shape, size] : {std::pair{Shape{137, 2, 6}, 3}, {{21, 1, 17}, 4}, {{3, 1, 5}, 11}}) {
    expect_the_hosts_bits(gpu_sorting, {{"size", size}, {"dim", 2}},
                          Array::random(shape, DType::f32, -1, 1, 2));
  }
}

// Round the ends of a run, a warp, a block's sort and a block's scatter.
TEST(DeviceStripeSorting, IsStableForAnyNumberOfAngles) {
  for (const std::size_t angles : {1, 2, 19, 20, 39, 100, 608, 609, 1801, 4096, 6080, 6081, 12288, 12289}) {
    SCOPED_TRACE(angles);
    expect_the_hosts_bits(gpu_sorting, {{"size", 3}},
                          Array::random({angles, 1, 3}, DType::u16, 65300, 65536, 3));
  }
}

TEST(DeviceStripeSorting, SortsLongColumnsSomeAtATime) {
  expect_the_hosts_bits(gpu_sorting, {{"size", 11}}, Array::random({6000, 1, 180}, DType::u16, 0, 3000, 3));
}

TEST(DeviceStripeSorting, OfTomopyGivesFloats) {
  expect_the_hosts_bits(tomopy_sorting, {}, Array::random({40, 3, 35}, DType::u16, 0, 1000, 4));
}

TEST(DeviceStripeSorting, RanksNanInfinityAndSignedZerosAsTheHostDoes) {
  const double kinds[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, FLT_TRUE_MIN, -1};
  for (const Shape& shape : {Shape{40, 1, 20}, Shape{6000, 1, 2}}) {
    const Array choice = Array::random(shape, DType::u16, 0, std::size(kinds), 6);
    const Array input(shape, DType::f32,
                      [&](auto... at) { return kinds[static_cast<std::size_t>(choice(at...))]; });
    for (const int size : {2, 11}) expect_the_hosts_bits(gpu_sorting, {{"size", size}}, input);
  }
}

TEST(DeviceStripeSorting, TakesABatchInSeveralGroups) {
  const Array input = Array::random({5, 19, 6}, DType::u16, 0, 1000, 7);
  EXPECT_TRUE(same_bits(run_on_device(gpu_sorting, {}, input, {.batch = 32}).output,
                        run_method(gpu_sorting, {}, input).output));
}

TEST(DeviceAllStripe, HasTheHostsBitsWithEachKindOfStripe) {
  const Array input = striped_sinograms({70, 2, 49});
  expect_the_hosts_bits(gpu_all, {}, input);
  expect_the_hosts_bits(tomopy_all, {}, input);
  expect_the_hosts_bits(
      gpu_all, {{"snr", 1.5}, {"la_size", 14}, {"sm_size", 4}, {"dim", 2}, {"normalize", true}}, input);

  // Without the last smoothing, only what was detected changes.
  const Array output = run_on_device(gpu_all, {{"sm_size", 1}}, input).output;
  for (const std::size_t x : {9, 22, 35}) EXPECT_NE(output(30, 0, x), input(30, 0, x)) << x;
  EXPECT_EQ(output(30, 0, 16), input(30, 0, 16));
}

TEST(DeviceDetectedStripes, HaveTheHostsBitsForEachChoiceOfSteps) {
  const Array input = striped_sinograms({30, 2, 49});
  for (const char* method :
       {"remove_large_stripe", "remove_dead_stripe", "remove_stripe_based_interpolation"}) {
    for (const bool norm : {false, true}) {
      const MethodName name{"tomopy.prep.stripe", method};
      const Arguments arguments{{"size", 11}, {"norm", norm}};
      const Array output = run_on_device(name, arguments, input).output;
      EXPECT_TRUE(same_bits(output, run_method(name, arguments, input).output)) << method;
      EXPECT_GT(largest_difference(output, input), 0.1) << method;
    }
  }
}

TEST(DeviceTitarenko, AgreesWithTheHostOverSeveralGroups) {
  const MethodName name{"httomolibgpu.prep.stripe", "remove_stripe_ti"};
  for (const Shape& shape : {Shape{5, 19, 12}, Shape{9, 2, 131}}) {
    const Array input = striped_sinograms(shape);
    EXPECT_LT(largest_difference(run_on_device(name, {{"beta", 0.03}}, input, {.batch = 32}).output,
                                 run_method(name, {{"beta", 0.03}}, input).output),
              1e-6);
  }
}

TEST(DeviceAllStripe, HasTheHostsBitsForTallAndWideSinograms) {
  const Arguments arguments{{"snr", 1.1}, {"la_size", 5}, {"sm_size", 3}};
  expect_the_hosts_bits(tomopy_all, arguments, striped_sinograms({300, 1, 13}));
  expect_the_hosts_bits(tomopy_all, arguments, striped_sinograms({5990, 1, 13}));
  expect_the_hosts_bits(gpu_all, arguments, striped_sinograms({3, 1, 5990}));
}

TEST(DeviceAllStripe, FollowsNegativeAndZeroGains) {
  // Small whole numbers have many ties, and means of either sign. The first column's is exactly 0.
  const Array whole = Array::random({18, 1, 50}, DType::u16, 0, 9, 6);
  const Array input(whole.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
    return x == 0 ? static_cast<double>(a % 3) - 1 : whole(a, y, x) - 3.75;
  });
  for (const double snr : {1.1, 1e6}) {
    Arguments arguments{{"snr", snr}, {"la_size", 9}, {"sm_size", 3}};
    expect_the_hosts_numbers(tomopy_all, arguments, input);
    arguments["normalize"] = true;
    expect_the_hosts_numbers(gpu_all, arguments, input);
  }
}

TEST(DeviceAllStripe, KeepsTheOrderOfValuesThatDivisionMakesEqual) {
  // Neighbouring floats just under 2, where a gain under 1 halves the precision.
  const Array steps = Array::random({60, 1, 24}, DType::u16, 0, 40, 7);
  const Array input(steps.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
    return (x % 3 == 0 ? 1.9 : 2.5) + steps(a, y, x) * FLT_EPSILON * (x % 3 == 0 ? 1 : 2);
  });
  expect_the_hosts_bits(tomopy_all, {{"snr", 1e9}, {"la_size", 7}, {"sm_size", 3}}, input);
}

TEST(DeviceAllStripe, LeavesAConstantSinogramAlone) {
  for (const double level : {0.0, 0.3}) {
    const Array input({30, 1, 20}, DType::f32, [&](auto...) { return level; });
    EXPECT_TRUE(same_bits(run_on_device(gpu_all, {{"normalize", true}}, input).output, input));
  }
}

TEST(DeviceAllStripe, TreatsNanAndInfinityAsTheHostDoes) {
  expect_the_hosts_bits(gpu_all, {}, Array({3, 1, 20}, DType::f32, [](std::size_t a, auto...) {
                          return std::array<double, 3>{INFINITY, NAN, -INFINITY}[a];
                        }));
  Array input = striped_sinograms({30, 1, 45});
  input.set(3, 0, 14, NAN);
  input.set(20, 0, 28, INFINITY);
  expect_the_hosts_bits(tomopy_all, {{"la_size", 9}, {"sm_size", 3}}, input);
}

}  // namespace
}  // namespace sinoflow::testing
