#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/lines/exact_sum.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const MethodName statistics{"httomo.methods", "calculate_stats"};
const MethodName rescale{"httomolib.misc.rescale", "rescale_to_int"};

double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

TEST(ExactSum, LosesNothingToCancellationInAnyOrder) {
  std::mt19937 random(1);
  std::vector<double> terms{0x1p-149, 0x1p-149, 0x1p-149};
  for (int count = 0; count < 500; ++count) {
    terms.push_back(std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 270) - 149));
    terms.push_back(-terms.back());
  }
  for (int round = 0; round < 5; ++round) {
    std::shuffle(terms.begin(), terms.end(), random);
    std::array<ExactSum, 2> parts;
    for (const double term : terms) parts.at(random() % 2).add(term);
    parts[0].merge(parts[1]);
    EXPECT_EQ(parts[0].value(), 0x3p-149);
    parts[0].add(-2.5);
    EXPECT_EQ(parts[0].value(), -2.5);
  }
}

TEST(CalculateStats, AgreesWithAPlainLoopForEveryType) {
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::f32}) {
    for (const std::size_t columns : {1, 15, 16, 67}) {
      Array input = Array::random({5, 4, columns}, dtype, 100, 250, 2);
      if (dtype == DType::f32 && columns == 67) input.set(2, 2, 66, -INFINITY);
      if (dtype == DType::f32 && columns == 16) input.set(0, 0, 0, NAN);
      std::vector<double> values;
      for (std::size_t voxel = 0; voxel < 20 * columns; ++voxel) {
        values.push_back(finite_or_zero(input(voxel / columns / 4, voxel / columns % 4, voxel % columns)));
      }
      const auto [low, high] = std::minmax_element(values.begin(), values.end());
      const double mean =
          std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
      const Value expected = Value::List{*low, *high, mean, values.size()};
      on_every_isa([&] {
        EXPECT_EQ(run_method(statistics, {}, input, {.workers = 3}).side_outputs.at("glob_stats").to_yaml(),
                  expected.to_yaml());
      });
    }
  }
}

TEST(RescaleToInt, FollowsTheFormulaAndReachesTheTopExactly) {
  Array input = Array::random({2, 3, 37}, DType::f32, -1, 3, 3);
  input.set(0, 0, 0, 3);
  input.set(0, 0, 1, NAN);
  input.set(0, 0, 36, INFINITY);
  for (const int bits : {8, 16, 32}) {
    for (const double percent : {0.0, 12.5}) {
      const double low = -1 + percent / 100 * 4;
      const double high = 3 - percent / 100 * 4;
      const double top = std::ldexp(1.0, bits) - 1;
      const Array expected(
          input.shape(),
          bits == 8    ? DType::u8
          : bits == 16 ? DType::u16
                       : DType::u32,
          [&](auto... index) {
            return std::floor((std::clamp(finite_or_zero(input(index...)), low, high) - low) * top /
                              (high - low));
          });
      const Arguments arguments{{"bits", bits},
                                {"perc_range_min", percent},
                                {"perc_range_max", 100 - percent},
                                {"glob_stats", Value::List{-1, 3, 0, 0}}};
      on_every_isa([&] { EXPECT_TRUE(same_bits(run_method(rescale, arguments, input).output, expected)); });
    }
  }
}

TEST(RescaleToInt, MakesZerosOfAnEmptyRangeAndSaysSo) {
  const Array input = Array::random({1, 2, 20}, DType::f32, 1, 3, 3);
  const MethodOutcome outcome = run_method(rescale, {{"glob_stats", Value::List{2, 2}}}, input);
  EXPECT_TRUE(same_bits(outcome.output, Array(input.volume.as(DType::u8))));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("single value")));
}

TEST(RescaleToInt, RefusesARangeThatRunsBackwards) {
  const Array input = Array::random({1, 1, 1}, DType::f32, 1, 3, 3);
  EXPECT_THAT(error_of([&] {
                run_method(rescale, {{"perc_range_min", 60}, {"perc_range_max", 40}}, input);
              }),
              HasSubstr("below perc_range_min"));
  EXPECT_THAT(error_of([&] {
                run_method(rescale, {{"glob_stats", Value::List{2}}}, input);
              }),
              HasSubstr("a minimum and a maximum"));
}

}  // namespace
}  // namespace sinoflow::testing
