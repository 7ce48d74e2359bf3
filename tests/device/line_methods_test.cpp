#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const MethodName dark_flat{"httomolibgpu.prep.normalize", "dark_flat_field_correction"};
const MethodName normalize{"httomolibgpu.prep.normalize", "normalize"};
const MethodName tomopy_normalize{"tomopy.prep.normalize", "normalize"};
const MethodName minus_log{"httomolibgpu.prep.normalize", "minus_log"};
const MethodName statistics{"httomo.methods", "calculate_stats"};
const MethodName rescale{"httomolib.misc.rescale", "rescale_to_int"};

/// Lines of less than a warp, and lines on which some threads take a whole round of loads and others not.
constexpr std::array shapes{Shape{3, 5, 19}, Shape{2, 3, 450}, Shape{3, 2, 1100}};

Array with_odd_values(Array array) {
  std::size_t column = 0;
  for (const float value : {NAN, INFINITY, -INFINITY, 0.0F, -0.0F, -3.0F, 1e-41F, FLT_MAX}) {
    array.set(1, 1, column += 2, value);
  }
  return array;
}

/// A processor without fused multiplication rounds the logarithm otherwise.
void expect_same_values(const Array& got, const Array& expected) {
  const Shape shape = expected.shape();
  const Array wrong(shape, DType::u8, [&](auto... index) {
    const double value = expected(index...);
    if (std::isnan(value)) return !std::isnan(got(index...));
    if (std::isinf(value)) return got(index...) != value;
    return !(std::abs(got(index...) - value) <= 3e-7 * std::abs(value));
  });
  EXPECT_TRUE(same_bits(wrong, Array(wrong.volume)));
}

/// Some flats lie below their darks.
RigOptions uneven_references(const Shape& shape, Pattern pattern) {
  RigOptions options{.pattern = pattern, .batch = 2};
  for (std::size_t pixel = 0; pixel < shape.rows * shape.columns; ++pixel) {
    options.dark.push_back(static_cast<float>(90 + pixel % 23));
    options.flat.push_back(static_cast<float>(pixel % 31 == 0 ? 50 : 900 + pixel % 101));
  }
  return options;
}

TEST(DeviceFlatField, BlendsFlatsAndRepairsDeadPixelsAsTheHostDoes) {
  const MethodName name{"sinoflow.methods", "flat_field"};
  Array input = Array::random({3, 2, 450}, DType::f32, 0, 1200, 1);
  input.volume.flat_runs = 2;
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    RigOptions options = uneven_references(input.shape(), pattern);
    for (std::size_t pixel = 0; pixel < options.dark.size(); ++pixel)
      options.flat.push_back(0.7F * options.flat[pixel]);
    options.moments = {0, 0.3F, 1};
    options.gains = {0.8F, 1, 1.3F};
    const MethodOutcome got = run_on_device(name, {}, input, options);
    const MethodOutcome expected = run_method(name, {}, input, options);
    EXPECT_LT(largest_difference(got.output, expected.output), 1e-5);
    EXPECT_THAT(got.warnings,
                ElementsAre(HasSubstr("30 of 900 pixels are dead"), HasSubstr("no brighter than the dark")));
    EXPECT_EQ(got.warnings, expected.warnings);
  }
}

TEST(DeviceFlatField, AgreesWithTheHostInEitherPattern) {
  const std::vector<std::pair<MethodName, Arguments>> cases{
      {dark_flat, {{"flats_multiplier", 1.1}, {"darks_multiplier", 0.9}}},
      {dark_flat, {{"upper_bound", 0.8}, {"lower_bound", 0.1}}},
      {dark_flat, {{"cutoff", 0.9}}},
      {normalize, {}},
      {normalize, {{"nonnegativity", true}, {"remove_nans", true}, {"cutoff", 2}}},
      {tomopy_normalize, {{"cutoff", 0.7}}}};
  for (const Shape& shape : shapes) {
    const Array input = with_odd_values(Array::random(shape, DType::f32, 0, 1200, 1));
    for (const auto& [name, arguments] : cases) {
      for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
        const RigOptions options = uneven_references(shape, pattern);
        const MethodOutcome got = run_on_device(name, arguments, input, options);
        const MethodOutcome expected = run_method(name, arguments, input, options);
        expect_same_values(got.output, expected.output);
        EXPECT_EQ(got.warnings, expected.warnings);
      }
    }
  }
}

TEST(DeviceFlatField, WarnsFromExactlyHalfOfTheValuesOnABound) {
  const Arguments bounds{{"upper_bound", 3}, {"lower_bound", 1}};
  Array input({5, 3, 700}, DType::f32, [](auto, auto, std::size_t column) { return column < 350 ? 0 : 4; });
  EXPECT_THAT(run_on_device(dark_flat, bounds, input, {.batch = 2}).warnings,
              ElementsAre(HasSubstr("50% of the values end on upper_bound"),
                          HasSubstr("50% of the values end on lower_bound")));
  input.set(0, 0, 0, 2);
  input.set(4, 2, 699, 2);
  EXPECT_THAT(run_on_device(dark_flat, bounds, input, {.batch = 2}).warnings, IsEmpty());
}

TEST(DeviceMinusLog, AgreesWithTheLibraryOverAllExponents) {
  for (const Shape& shape : shapes) {
    const Array exponents = Array::random(shape, DType::f32, -148, 127, 2);
    const Array input =
        with_odd_values({shape, DType::f32, [&](auto... index) { return std::exp2(exponents(index...)); }});
    const Array expected(shape, DType::f32, [&](auto... index) { return -std::log(input(index...)); });
    expect_same_values(run_on_device(minus_log, {}, input, {.batch = 2}).output, expected);
  }
}

TEST(DeviceStatistics, AreTheHostsForEveryType) {
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::f32}) {
    const double top = dtype == DType::f32 ? 200 : std::ldexp(1.0, 8 * static_cast<int>(size_of(dtype)));
    // In the last, each warp takes several lines of a batch.
    for (const Shape& shape : {shapes[0], shapes[1], Shape{9, 7, 3}}) {
      Array input = Array::random(shape, dtype, top / 2, top - 1, 3);
      if (dtype == DType::f32 && shape.columns > 3) {
        input.set(1, 1, 0, NAN);
        input.set(1, 2, shape.columns - 1, -INFINITY);
      }
      EXPECT_EQ(run_on_device(statistics, {}, input, {.batch = 8}).side_outputs,
                run_method(statistics, {}, input).side_outputs);
    }
  }
}

TEST(DeviceStatistics, LoseNothingBetweenLinesWhateverTheBlocks) {
  // Only the last projection is left of the sum, though it is 60 orders of magnitude below the others.
  const Array input({71, 2, 4}, DType::f32, [](std::size_t angle, auto, auto) {
    if (angle == 70) return 0x1p-100;
    return std::ldexp(angle < 35 ? 1.0 : -1.0, 100 - static_cast<int>(angle % 35));
  });
  const Value expected = Value::List{-0x1p100, 0x1p100, 0x1p-100 / 71, 71 * 8};
  for (const RigOptions& options : {RigOptions{Pattern::projection, 1}, RigOptions{Pattern::projection, 16},
                                    RigOptions{Pattern::sinogram, 2}}) {
    EXPECT_EQ(run_on_device(statistics, {}, input, options).side_outputs.at("glob_stats"), expected);
  }
}

TEST(DevicePercentiles, AreTheHostsToTheLastBit) {
  const MethodName percentiles{"sinoflow.methods", "find_percentiles"};
  const Array noise = with_odd_values(Array::random(shapes[1], DType::f32, -1, 3, 4));
  const Array masked(noise.shape(), DType::f32,
                     [&](auto... at) { return noise(at...) < 2 ? 0 : noise(at...); });
  const Array even({2, 3, 300}, DType::f32, [](auto...) { return -2.5; });
  for (const Array& input : {noise, masked, even, Array::random(shapes[0], DType::u16, 0, 65535, 1)}) {
    for (const Arguments& arguments :
         {Arguments{}, Arguments{{"low", 20}, {"high", 100}, {"count_zeros", true}}}) {
      EXPECT_EQ(run_on_device(percentiles, arguments, input, {Pattern::sinogram, 2}).side_outputs,
                run_method(percentiles, arguments, input).side_outputs);
    }
  }
}

TEST(DeviceRescaleToInt, GivesTheHostsBits) {
  for (const Shape& shape : shapes) {
    const Array input = with_odd_values(Array::random(shape, DType::f32, -1, 3, 4));
    for (const int bits : {8, 16, 32}) {
      const Arguments arguments{
          {"bits", bits}, {"perc_range_min", 10}, {"perc_range_max", 85}, {"glob_stats", Value::List{-1, 3}}};
      EXPECT_TRUE(same_bits(run_on_device(rescale, arguments, input, {Pattern::sinogram, 2}).output,
                            run_method(rescale, arguments, input).output));
    }
  }
}

TEST(DeviceLineMethods, OfFewOperationsGiveTheHostsValuesAndWords) {
  const MethodName checker{"httomolib.misc.utils", "data_checker"};
  const std::vector<std::pair<MethodName, Arguments>> cases{
      {{"tomopy.misc.corr", "remove_nan"}, {{"val", 7}}},
      {{"tomopy.misc.corr", "remove_neg"}, {{"val", 7}}},
      {{"tomopy.prep.normalize", "normalize_bg"}, {{"air", 3}}},
      {{"httomolib.misc.segm", "binary_thresholding"}, {{"val_intensity", 1}, {"foreground", false}}},
      {{"sinoflow.methods", "rescale"}, {{"limits", Value::List{-0.5, 2}}}},
      {checker, {{"zeros_warning", true}}},
      {checker, {{"zeros_warning", true}, {"infsnans_correct", false}}}};
  const Array noise = Array::random(shapes[1], DType::f32, -1, 3, 4);
  const Array input = with_odd_values(Array(noise.shape(), DType::f32, [&](auto... at) {
    return noise(at...) < 1.5 && noise(at...) > -0.9 ? 0 : noise(at...);
  }));
  for (const auto& [name, arguments] : cases) {
    SCOPED_TRACE(name.method);
    const MethodOutcome expected = run_method(name, arguments, input);
    const MethodOutcome got = run_on_device(name, arguments, input, {Pattern::sinogram, 2});
    expect_same_values(got.output, expected.output);
    EXPECT_EQ(got.side_outputs, expected.side_outputs);
    EXPECT_EQ(got.warnings, expected.warnings);
    EXPECT_EQ(got.warnings.empty(), name != checker);
  }
}

TEST(DeviceRescaleToInt, MakesZerosOfAnEmptyRangeAndSaysSo) {
  const Array input = Array::random({1, 2, 20}, DType::f32, 1, 3, 3);
  const MethodOutcome outcome = run_on_device(rescale, {{"glob_stats", Value::List{2, 2}}}, input);
  EXPECT_TRUE(same_bits(outcome.output, Array(input.volume.as(DType::u8))));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("single value")));
}

}  // namespace
}  // namespace sinoflow::testing
