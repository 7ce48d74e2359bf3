#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const MethodName correction{"httomolibgpu.prep.normalize", "dark_flat_field_correction"};
const MethodName old_normalize{"httomolibgpu.prep.normalize", "normalize"};
const MethodName tomopy_normalize{"tomopy.prep.normalize", "normalize"};
const MethodName minus_log{"tomopy.prep.normalize", "minus_log"};

using Formula = std::function<double(double counts, double dark, double flat)>;

/// The counts lie below the dark, between the two and above the flat, and some pixels are dead.
std::vector<std::string> expect_formula(const MethodName& name, const Arguments& arguments,
                                        const Formula& formula) {
  const Array counts = Array::random({3, 4, 37}, DType::u16, 0, 3000, 1);
  RigOptions options;
  for (std::size_t pixel = 0; pixel < 4 * 37; ++pixel) {
    options.dark.push_back(static_cast<float>(200 + 4 * (pixel % 13)));
    options.flat.push_back(pixel % 17 == 0 ? 100.0F : static_cast<float>(1000 + 8 * pixel));
  }
  std::vector<std::string> warnings;
  on_every_isa([&] {
    const MethodOutcome outcome = run_method(name, arguments, counts, options);
    warnings = outcome.warnings;
    for (std::size_t voxel = 0; voxel < counts.shape().voxels(); ++voxel) {
      const std::size_t pixel = voxel % options.dark.size();
      const auto at = [&](const Array& array) {
        return array(voxel / options.dark.size(), pixel / 37, pixel % 37);
      };
      const double expected = formula(at(counts), options.dark[pixel], options.flat[pixel]);
      ASSERT_THAT(at(outcome.output),
                  ::testing::NanSensitiveDoubleNear(
                      expected, std::isfinite(expected) ? 1e-6 * (1 + std::abs(expected)) : 0));
    }
  });
  return warnings;
}

double transmission(double counts, double dark, double flat) {
  return (counts - dark) / std::max(flat - dark, 1e-7);
}

TEST(DarkFlatFieldCorrection, AppliesMultipliersAndBounds) {
  EXPECT_THAT(expect_formula(correction, {}, transmission), IsEmpty());
  expect_formula(
      correction,
      {{"flats_multiplier", 1.25}, {"darks_multiplier", 0.5}, {"upper_bound", 1.5}, {"lower_bound", 0.1}},
      [](double x, double d, double f) { return std::clamp(transmission(x, 0.5 * d, 1.25 * f), 0.1, 1.5); });
}

TEST(DarkFlatFieldCorrection, TheOldCutoffTurnsLargeNegativeValuesPositive) {
  expect_formula(correction, {{"cutoff", 0.125}}, [](double x, double d, double f) {
    return std::abs(transmission(x, d, f)) > 0.125 ? 0.125 : transmission(x, d, f);
  });
}

TEST(DarkFlatFieldCorrection, WarnsWhereHalfTheValuesEndOnABound) {
  EXPECT_THAT(
      expect_formula(correction, {{"upper_bound", 0.25}},
                     [](double x, double d, double f) { return std::min(transmission(x, d, f), 0.25); }),
      ElementsAre(HasSubstr("upper_bound")));
  EXPECT_THAT(
      expect_formula(correction, {{"upper_bound", 0.25}, {"clipping_warning", false}},
                     [](double x, double d, double f) { return std::min(transmission(x, d, f), 0.25); }),
      ElementsAre());
}

TEST(DarkFlatFieldCorrection, RefusesLimitsThatContradictEachOther) {
  const Array input = Array::random({1, 1, 1}, DType::u16, 0, 1, 1);
  EXPECT_THAT(error_of([&] {
                run_method(correction, {{"upper_bound", 1}, {"lower_bound", 2}}, input);
              }),
              HasSubstr("below lower_bound"));
  EXPECT_THAT(error_of([&] {
                run_method(correction, {{"upper_bound", 1}, {"cutoff", 2}}, input);
              }),
              HasSubstr("cannot go with"));
}

TEST(Normalize, AppliesItsOptionsInOrder) {
  for (unsigned options = 0; options < 8; ++options) {
    const bool log = (options & 1U) != 0;
    const bool no_negatives = (options & 2U) != 0;
    const bool no_nans = (options & 4U) != 0;
    expect_formula(
        old_normalize,
        {{"cutoff", 2}, {"minus_log", log}, {"nonnegativity", no_negatives}, {"remove_nans", no_nans}},
        [&](double x, double d, double f) {
          double v = log ? -std::log(transmission(x, d, f)) : transmission(x, d, f);
          if (no_negatives && v < 0) v = 0;
          if (no_nans && !std::isfinite(v)) v = 0;
          return std::abs(v) > 2 ? 2 : v;
        });
  }
}

TEST(TomopyNormalize, HasItsOwnFloorAndAnUpperCutoff) {
  const Formula plain = [](double x, double d, double f) { return (x - d) / std::max(f - d, 1e-6); };
  expect_formula(tomopy_normalize, {}, plain);
  EXPECT_THAT(expect_formula(tomopy_normalize, {{"cutoff", 0.5}, {"averaging", "median"}},
                             [&](double x, double d, double f) { return std::min(plain(x, d, f), 0.5); }),
              ElementsAre(HasSubstr("changes nothing")));
}

TEST(MinusLog, IsGoodToAFewUnitsInTheLastPlaceOverAllPositiveFloats) {
  constexpr std::size_t count = 50'021;
  // The second row crowds round 1, where the result is small.
  const Array input({1, 2, count}, DType::f32, [](std::size_t, std::size_t row, std::size_t x) {
    return std::bit_cast<float>(
        static_cast<std::uint32_t>(row == 0 ? 1 + x * (0x7F7FFFFF / count) : 0x3F800000 - count / 2 + x));
  });
  on_every_isa([&] {
    const Array output = run_method(minus_log, {}, input).output;
    for (std::size_t index = 0; index < 2 * count; ++index) {
      const double expected = -std::log(input(0, index / count, index % count));
      ASSERT_NEAR(output(0, index / count, index % count), expected, 3e-7 * std::abs(expected));
    }
  });
}

TEST(MinusLog, GivesInfinityOrNanWhereThereIsNoLogarithm) {
  const std::array<double, 6> values{0.0, -0.0, INFINITY, -1, -INFINITY, NAN};
  const Array input({1, 1, 6}, DType::f32,
                    [&](std::size_t, std::size_t, std::size_t x) { return values.at(x); });
  on_every_isa([&] {
    const Array output = run_method(minus_log, {}, input).output;
    for (std::size_t x = 0; x < 6; ++x) {
      EXPECT_THAT(output(0, 0, x), ::testing::NanSensitiveDoubleEq(-std::log(values.at(x))));
    }
  });
}

}  // namespace
}  // namespace sinoflow::testing
