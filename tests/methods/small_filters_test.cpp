// The Gaussian, the substitutions, the normalisations by air, and the checker.
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/rank_reference.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/pipeline_text.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const MethodName gaussian_filter{"tomopy.misc.corr", "gaussian_filter"};
const MethodName normalize_bg{"tomopy.prep.normalize", "normalize_bg"};
const MethodName normalize_roi{"tomopy.prep.normalize", "normalize_roi"};
const MethodName data_checker{"httomolibgpu.misc.utils", "data_checker"};

Array gaussian_along(const Array& input, int axis, double sigma, int order) {
  const auto radius = static_cast<long>(std::floor(4 * sigma + 0.5));
  const std::array lengths{input.shape().angles, input.shape().rows, input.shape().columns};
  return {
      input.shape(), DType::f32, [&](std::size_t angle, std::size_t row, std::size_t column) {
        const std::array centre{angle, row, column};
        double sum = 0;
        double total = 0;
        for (long j = -radius; j <= radius; ++j) {
          std::array at = centre;
          at.at(axis) = reflected(static_cast<long>(centre.at(axis)) - j, lengths.at(axis));
          const auto x = static_cast<double>(j);
          const double g = std::exp(-x * x / (2 * sigma * sigma));
          const std::array k{g, -g * x / (sigma * sigma), g * (x * x - sigma * sigma) / std::pow(sigma, 4)};
          sum += k.at(order) * input(at[0], at[1], at[2]);
          total += g;
        }
        return sum / total;
      }};
}

TEST(GaussianFilter, MatchesPlainLoopsOnEachAxisInEitherPattern) {
  Array input = Array::random({7, 11, 13}, DType::f32, -1, 1, 1);
  for (const int axis : {0, 1, 2}) {
    for (const auto& [sigma, order] : {std::pair{0.1, 0}, {0.6, 1}, {1.1, 2}, {4.5, 0}}) {
      SCOPED_TRACE(::testing::Message() << "axis " << axis << ", sigma " << sigma);
      const Array expected =
          gaussian_along(gaussian_along(input, (axis + 1) % 3, sigma, order), (axis + 2) % 3, sigma, order);
      const Arguments arguments{{"sigma", sigma}, {"order", order}, {"axis", axis}};
      for (const Pattern auto_axis : {Pattern::projection, Pattern::sinogram}) {
        input.volume.auto_axis = auto_axis;
        on_every_isa([&] {
          const Array got = run_method(gaussian_filter, arguments, input, {Pattern::projection, 2, 2}).output;
          EXPECT_LT(relative_error(got, expected), 2e-6);
          EXPECT_TRUE(
              same_bits(run_method(gaussian_filter, arguments, input, {Pattern::sinogram, 1}).output, got));
        });
      }
    }
  }
}

TEST(GaussianFilter, AsksForWholePlanesRatherThanAWideHalo) {
  const Array input = Array::random({2, 2, 2}, DType::f32, -1, 1, 1);
  EXPECT_FALSE(MethodRig(gaussian_filter, {{"sigma", 3}}, input).needs().pattern);
  EXPECT_EQ(MethodRig(gaussian_filter, {{"sigma", 30}}, input).needs().pattern, Pattern::projection);
}

TEST(Substitutions, ReplaceNanOrNegativeValuesAndNothingElse) {
  const auto repeating = [](const std::vector<double>& values) {
    return Array({1, 2, 21}, DType::f32,
                 [&](auto, auto, std::size_t x) { return values[x % values.size()]; });
  };
  const Array input = repeating({NAN, -NAN, INFINITY, -INFINITY, -0.0, -2, 3});
  on_every_isa([&] {
    EXPECT_TRUE(same_bits(run_method({"tomopy.misc.corr", "remove_nan"}, {{"val", 7}}, input).output,
                          repeating({7, 7, INFINITY, -INFINITY, -0.0, -2, 3})));
    EXPECT_TRUE(same_bits(run_method({"tomopy.misc.corr", "remove_neg"}, {{"val", 7}}, input).output,
                          repeating({NAN, -NAN, INFINITY, 7, -0.0, 7, 3})));
  });
}

TEST(NormalizeBg, DividesByTheLineThroughTheEndsThatArePositive) {
  for (const auto& [width, air_width] : {std::pair<std::size_t, std::size_t>{1, 1}, {19, 19}, {45, 4}}) {
    const std::size_t columns = width;
    const std::size_t air = air_width;
    Array input = Array::random({3, 2, columns}, DType::f32, 1, 3, 2);
    input.set(1, 1, 0, -100);
    const Array expected(input.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
      const auto level = [&](std::size_t first) {
        double sum = 0;
        for (std::size_t column = first; column < first + air; ++column) sum += input(a, y, column);
        return sum > 0 ? sum / static_cast<double>(air) : 1;
      };
      const double share = x == 0 ? 0 : static_cast<double>(x) / static_cast<double>(columns - 1);
      return input(a, y, x) / std::lerp(level(0), level(columns - air), share);
    });
    on_every_isa([&] {
      EXPECT_LT(relative_error(run_method(normalize_bg, {{"air", air}}, input).output, expected), 3e-7);
    });
    EXPECT_THAT(error_of([&] {
                  run_method(normalize_bg, {{"air", columns + 1}}, input);
                }),
                HasSubstr("'air'"));
  }
}

TEST(NormalizeRoi, DividesByTheMeanOfABoxCutToTheImageUnlessThatIsZero) {
  // The box holds rows 9 and 10 and columns 2 to 4, so its mean is 12.5 times the angle.
  const auto value = [](std::size_t a, std::size_t y, std::size_t x) {
    return static_cast<double>(a * (y + x) + (y == 0 ? 1 : 0));
  };
  const Array input({3, 11, 21}, DType::u16, value);
  const Array expected(input.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
    return value(a, y, x) / (a == 0 ? 1 : 12.5 * static_cast<double>(a));
  });
  const auto run = [&](const Value::List& box) {
    return run_method(normalize_roi, {{"roi", box}}, input, {.batch = 2}).output;
  };
  on_every_isa([&] { EXPECT_LT(relative_error(run({9, 2, 50, 5}), expected), 1e-7); });
  EXPECT_THAT(error_of([&] { run({11, 0, 12, 5}); }), HasSubstr("outside the 11 x 21 pixels"));
  EXPECT_THAT(error_of([&] { run({3, 5, 4, 5}); }), HasSubstr("at least one pixel"));
}

TEST(DataChecker, RepairsAndWarnsAsItsSwitchesSay) {
  const Array clean({2, 2, 10}, DType::f32, [](auto, auto, std::size_t x) { return x % 2; });
  Array input = clean;
  input.set(1, 1, 4, NAN);

  const MethodOutcome usual = run_method(data_checker, {}, input);
  EXPECT_TRUE(same_bits(usual.output, clean));
  EXPECT_THAT(usual.warnings, ElementsAre(HasSubstr("1 of its values came out as NaN")));
  EXPECT_THAT(
      run_method(data_checker, {{"zeros_warning", true}, {"data_to_method_name", "raw"}}, input).warnings,
      ElementsAre(HasSubstr("raw: 1 of"), HasSubstr("raw: 50% of its values are zeros")));
  EXPECT_THAT(run_method(data_checker, {{"zeros_warning", true}}, clean.as(DType::u16)).warnings,
              ElementsAre(HasSubstr("50% of its values are zeros")));

  const MethodOutcome silent = run_method(data_checker, {{"verbosity", false}}, input);
  EXPECT_TRUE(same_bits(silent.output, clean));
  EXPECT_THAT(silent.warnings, IsEmpty());
  EXPECT_TRUE(same_bits(run_method(data_checker, {{"infsnans_correct", false}}, input).output, input));
}

TEST(DataReducer, TakesTheAxisOfTheFramesAloneAndSaysThatAMedianIsNotTaken) {
  const MethodName reducer{"httomolib.misc.morph", "data_reducer"};
  const Array input = Array::random({2, 2, 2}, DType::u16, 0, 9, 1);
  EXPECT_THAT(run_method(reducer, {{"axis", "auto"}}, input).warnings, IsEmpty());
  EXPECT_THAT(run_method(reducer, {{"method", "median"}}, input).warnings,
              ElementsAre(HasSubstr("changes nothing")));
  EXPECT_THAT(error_of([&] { run_method(reducer, {{"axis", 1}}, input); }), HasSubstr("must be 0 or auto"));
}

TEST(DataChecker, IsNeverSaved) {
  const Pipeline pipeline = make_pipeline({step_text("httomolib.misc.utils.data_checker", "", saved)});
  EXPECT_FALSE(pipeline.steps.at(0).saved_as);
  EXPECT_THAT(pipeline.warnings, ElementsAre(HasSubstr("save_result has no effect")));
}

}  // namespace
}  // namespace sinoflow::testing
