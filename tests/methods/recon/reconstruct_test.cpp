// Each thing that `reconstruct` allows for, on a phantom with that defect. The plain method is FBP2d_astra,
// which has the true scale too.
#include <random>

#include "kernels/projectors/angle_weights.hpp"
#include "tests/methods/recon/ellipse_phantom.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<double> joined(std::vector<double> first, const std::vector<double>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The side is odd, so that both methods have their axis on the middle voxel.
class TrueReconstruction : public ::testing::TestWithParam<const char*> {
 protected:
  static constexpr int side = 49;
  static constexpr int middle = side / 2;

  static bool iterates() { return GetParam()[0] != 'f'; }

  static MethodOutcome ours(const Array& sinograms, Arguments arguments = {}) {
    arguments.emplace("algorithm", GetParam());
    if (iterates()) arguments.emplace("iterations", GetParam() == std::string("sirt") ? 40 : 8);
    return run_method(reconstruct, arguments, sinograms);
  }

  static Array plain(const Array& sinograms, double centre = middle) {
    return run_method(fbp2d, {{"center", centre}, {"recon_size", side}, {"recon_mask_radius", Value()}},
                      sinograms)
        .output;
  }

  /// The root of the mean square, inside the mask.
  static double error(const Array& slices, const Phantom& of, std::size_t row = 0) {
    const std::vector<double> truth = of.slice(side, middle);
    double squares = 0;
    double count = 0;
    for (int n = 0; n < side * side; ++n) {
      if (std::hypot(n / side - middle, n % side - middle) > middle) continue;
      squares += std::pow(slices(n / side, row, n % side) - truth[n], 2);
      count += 1;
    }
    return std::sqrt(squares / count);
  }

  Array scan(const std::vector<double>& angles) const { return phantom.sinograms(angles, side, {middle}); }
  double flawless_error() const { return error(ours(scan(even_angles(60, 0, 180))).output, phantom); }

  const Phantom phantom{{{1, 21, 13, 1, 0, 20}, {-0.5, 4, 7, 9, 3, 0}, {0.7, 3, 3, -11, -4, 0}}, 1};
};

TEST_P(TrueReconstruction, HasOneGeometryAndTheTrueScale) {
  for (const int size : {30, 48}) {
    const Array slice = ours(phantom.sinogram(60, 50, 23.3), {{"center", 23.3}, {"size", size}}).output;
    const int axis = size / 2;
    const std::vector<double> truth = phantom.slice(size, axis);
    const Array expected(slice.shape(), DType::f32, [&](int i, auto, int j) {
      return std::hypot(i - axis, j - axis) > axis ? 0 : truth[i * size + j];
    });
    EXPECT_LT(relative_error(slice, expected), 0.12);
    EXPECT_NEAR(slice(axis, 0, axis - 2), 1, 0.03);
  }
}

TEST_P(TrueReconstruction, IsPerCentimetreGivenThePixelSize) {
  const Array input = phantom.sinogram(5, 12, 6);
  const Array per_pixel = ours(input).output;
  const Array per_centimetre = ours(input, {{"pixel_size", 2.5}}).output;
  const Array expected(per_pixel.shape(), DType::f32,
                       [&](auto... index) { return per_pixel(index...) / 2.5e-4; });
  EXPECT_LT(relative_error(per_centimetre, expected), 1e-5);
  EXPECT_EQ(make_method(reconstruct, {})->plan(input.volume).quantity.unit, "1/pixel");
  EXPECT_EQ(make_method(reconstruct, {{"pixel_size", 2.5}})->plan(input.volume).quantity.unit, "1/cm");
}

TEST_P(TrueReconstruction, ServesASampleWiderThanTheView) {
  const Phantom wide({{1, 38, 33, 2, 1, 20}, {-0.5, 4, 7, 9, 3, 0}}, 1);
  const Array input = wide.sinogram(60, side, middle);
  EXPECT_LT(error(ours(input).output, wide), error(plain(input), wide) / 3);
}

TEST_P(TrueReconstruction, IsNotMisledByUnevenAnglesInAnyOrder) {
  std::vector<double> angles = joined(even_angles(60, 0, 60), even_angles(40, 60, 180));
  std::ranges::shuffle(angles, std::mt19937(1));
  const Array input = scan(angles);
  const MethodOutcome outcome = ours(input);
  EXPECT_LT(error(outcome.output, phantom), error(plain(input), phantom) / 2);
  EXPECT_THAT(outcome.warnings, IsEmpty());
}

TEST_P(TrueReconstruction, FollowsACentreForEachRow) {
  const Array bent = phantom.sinograms(even_angles(60, 0, 180), side, {22.5, middle, 25.8});
  const Array slices = ours(bent, {{"center", Value::List{22.5, middle, 25.8}}}).output;
  const double flawless = flawless_error();
  for (const std::size_t row : {0, 2}) {
    EXPECT_LT(error(slices, phantom, row), 1.3 * flawless);
    EXPECT_GT(error(plain(bent), phantom, row), 2 * flawless);
  }
}

TEST_P(TrueReconstruction, NeedsNoStitchingOfAFullTurnAboutAnOffsetAxis) {
  const double flawless = flawless_error();
  for (const double centre : {6.3, 24.0}) {
    const Array input = phantom.sinograms(even_angles(120, 0, 360), 32, {centre});
    EXPECT_LT(error(ours(input, {{"center", centre}, {"size", side}}).output, phantom), 1.2 * flawless);
    EXPECT_GT(error(plain(input, centre), phantom), 4 * flawless);
  }
}

TEST_P(TrueReconstruction, TakesNothingFromTheViewsThatAreLeftOut) {
  Value::List left_out{3};
  for (int view = 20; view < 27; ++view) left_out.emplace_back(view);
  const double flawless = flawless_error();
  struct Case {
    std::size_t views, columns;
    double degrees, centre, most_error;
  };
  // Half a turn lacks a wedge. In a full one the opposite views stand in, for all columns or for some.
  for (const Case& taken :
       {Case{60, side, 180, middle, 4}, Case{120, side, 360, middle, 1.2}, Case{120, 32, 360, 6.3, 2.5}}) {
    Array input =
        phantom.sinograms(even_angles(taken.views, 0, taken.degrees), taken.columns, {taken.centre});
    const Arguments arguments{{"center", taken.centre}, {"size", side}, {"leave_out", left_out}};
    const Array slice = ours(input, arguments).output;
    EXPECT_LT(error(slice, phantom), taken.most_error * flawless) << taken.views << " x " << taken.columns;
    for (const Value& view : left_out) {
      for (std::size_t column = 0; column < taken.columns; ++column)
        input.set(static_cast<std::size_t>(view.real()), 0, column, 3e38);
    }
    EXPECT_TRUE(same_bits(ours(input, arguments).output, slice));
  }
}

TEST_P(TrueReconstruction, ShowsAllThatAnOffsetFullTurnSeesAboutAKnownAxis) {
  Array input = phantom.sinograms(even_angles(120, 0, 360), 32, {7});
  input.volume.acquisition.axis = {7};
  const MethodOutcome outcome = ours(input, {{"center", 7}});
  ASSERT_EQ(outcome.output.shape(), (Shape{side, 1, side}));
  EXPECT_LT(error(outcome.output, phantom), 1.2 * flawless_error());
  EXPECT_THAT(outcome.warnings, IsEmpty());
  EXPECT_EQ(ours(input, {{"center", 15.5}}).output.shape(), outcome.output.shape());
}

INSTANTIATE_TEST_SUITE_P(Algorithms, TrueReconstruction,
                         ::testing::Values("fourier", "fbp", "tv", "sirt", "cgls"),
                         [](const auto& instance) { return instance.param; });

class TrueDirectReconstruction : public TrueReconstruction {};

TEST_P(TrueDirectReconstruction, CountsEachDirectionOnce) {
  const Array half = scan(even_angles(20, 0, 180));
  const Array expected = ours(half).output;
  const Array with_end = scan(even_angles(21, 0, 189));
  const Array beyond_a_turn = scan(even_angles(50, 90, -360));
  for (const Array& input : {with_end, scan(even_angles(30, 0, 270)), beyond_a_turn}) {
    EXPECT_LT(relative_error(ours(input).output, expected), 2e-3);
    EXPECT_GT(relative_error(plain(input), plain(half)), 2e-2);
  }
}

TEST_P(TrueDirectReconstruction, DrawsNoStreaksAtTheEndsOfAMissingWedgeAndWarnsOfIt) {
  const Array input = scan(even_angles(75, 15, 165));
  const MethodOutcome outcome = ours(input);
  EXPECT_LT(error(outcome.output, phantom), 1.05 * error(plain(input), phantom));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("a wedge of 32 degrees")));
}

TEST_P(TrueDirectReconstruction, HasLessNoiseWithEachWindowInTurn) {
  const Array noise = Array::random({20, 1, 32}, DType::f32, -1, 1, 1);
  const Array zeros({32, 1, 32}, DType::f32, [](auto...) { return 0.0; });
  double earlier = INFINITY;
  for (const char* window : {"ramp", "shepp", "cosine", "hamming", "hann"}) {
    const double peak = largest_difference(ours(noise, {{"filter", window}}).output, zeros);
    EXPECT_LT(peak, earlier) << window;
    earlier = peak;
  }
}

TEST_P(TrueDirectReconstruction, AlignsRowsToTheSameBitsInAnyBatch) {
  Array input = Array::random({20, 7, 70}, DType::f32, 0, 1, 2);
  input.volume.angles = even_angles(20, 0, 360);
  const Arguments arguments{{"algorithm", GetParam()}, {"center", 11.5}, {"tilt", -8}};
  const MethodOutcome single = run_method(reconstruct, arguments, input, {.batch = 1});
  EXPECT_TRUE(
      same_bits(run_method(reconstruct, arguments, input, {.batch = 4, .workers = 3}).output, single.output));
  EXPECT_THAT(single.warnings, ElementsAre(HasSubstr("'size: 116'")));
}

INSTANTIATE_TEST_SUITE_P(Algorithms, TrueDirectReconstruction, ::testing::Values("fourier", "fbp"),
                         [](const auto& instance) { return instance.param; });

class TrueIterativeReconstruction : public TrueReconstruction {};

TEST_P(TrueIterativeReconstruction, HasNoRimAndTheTrueLevelHoweverWideARoundSampleIs) {
  for (const double radius : {30, 50, 98}) {
    const Phantom wide({{1, radius, radius, radius / 10, 1, 0}, {-0.5, 4, 7, 5, 3, 0}}, 1);
    EXPECT_LT(error(ours(wide.sinogram(60, side, middle)).output, wide), 0.15) << radius;
    const Array offset = wide.sinograms(even_angles(120, 0, 360), 32, {7});
    EXPECT_LT(error(ours(offset, {{"center", 7}, {"size", side}}).output, wide), 0.15) << radius;
  }
}

TEST_P(TrueIterativeReconstruction, DoesNotTakeATubeThatJustFitsForAWideSample) {
  const Phantom tube({{1, 23.5, 23.5, 0, 0, 0}, {-1, 22, 22, 0, 0, 0}}, 1);
  EXPECT_NEAR(ours(tube.sinogram(60, side, middle)).output(middle, 0, middle), 0, 0.03);
}

INSTANTIATE_TEST_SUITE_P(Algorithms, TrueIterativeReconstruction, ::testing::Values("tv", "sirt", "cgls"),
                         [](const auto& instance) { return instance.param; });

TEST(Reconstruct, KeepsSirtFromNegativeValuesOnlyWhereAsked) {
  const Array negative = Array::random({6, 1, 8}, DType::f32, -2, -1, 1);
  const auto middle_voxel = [&](bool clips) {
    return run_method(reconstruct, {{"algorithm", "sirt"}, {"iterations", 1}, {"nonnegativity", clips}},
                      negative)
        .output(4, 0, 4);
  };
  EXPECT_LT(middle_voxel(false), 0);
  EXPECT_EQ(middle_voxel(true), 0);
}

TEST(Reconstruct, NeedsNoMoreMemoryOnceItKnowsItsSideOutputs) {
  const Volume scan{{40, 4, 64}, DType::f32, even_angles(40, 0, 360)};
  for (const char* algorithm : {"fourier", "tv", "cgls"}) {
    const auto footprint = [&](Arguments arguments) {
      arguments.insert({{"algorithm", algorithm}, {"tilt", 2}});
      const std::unique_ptr<Method> method = make_method(reconstruct, arguments);
      method->plan(scan);
      const Footprint bytes = method->footprint(4);
      return std::array{bytes.tables, bytes.shared, bytes.per_worker};
    };
    EXPECT_EQ(footprint({}), footprint({{"center", 5.5}}));
    EXPECT_THAT(footprint({{"center", 5.5}, {"leave_out", Value::List{1, 2}}}),
                ::testing::Pointwise(::testing::Le(), footprint({})));
  }
}

TEST(Reconstruct, RefusesWhatItWouldNotUse) {
  const Array input = Array::random({5, 3, 8}, DType::f32, 0, 1, 1);
  const auto refusal = [&](const Arguments& arguments) {
    return error_of([&] { run_method(reconstruct, arguments, input); });
  };
  EXPECT_THAT(refusal({{"iterations", 5}}), HasSubstr("'iterations' has no meaning"));
  EXPECT_THAT(refusal({{"algorithm", "cgls"}, {"strength", 2}}), HasSubstr("'strength' has no meaning"));
  EXPECT_THAT(refusal({{"algorithm", "sirt"}, {"filter", "hann"}}), HasSubstr("'filter' has no meaning"));
  EXPECT_THAT(refusal({{"algorithm", "cgls"}, {"nonnegativity", true}}), HasSubstr("'nonnegativity' has no"));
  EXPECT_THAT(refusal({{"center", Value::List{3, 4, 5}}, {"tilt", 1}}), HasSubstr("'tilt' has no meaning"));
  EXPECT_THAT(refusal({{"leave_out", Value::List{1, 5}}}),
              HasSubstr("names view 5, but the views are 0 to 4"));
  EXPECT_THAT(refusal({{"leave_out", Value::List{0, 1, 2, 3, 4, 4}}}), HasSubstr("names all 5 views"));
  EXPECT_THAT(refusal({{"center", Value::List{3, 4}}}), HasSubstr("2 numbers, but the data has 3 rows"));
  EXPECT_THAT(refusal({{"center", Value::List{3, 4, 500}}}), HasSubstr("by 496 columns"));
}

TEST(AngleWeights, AreTheWidthsOfTheNearestDirections) {
  // Round a circle of 12 these lie at 0, 1, 4, 4 and 10.
  const AngleCoverage coverage = cover_circle(std::vector<double>{16, -2, 0, 4.001, 25}, 12, 0.01);
  const std::vector<double> widths{2.25, 4, 1.5, 2.25, 2};
  for (std::size_t n = 0; n < widths.size(); ++n) EXPECT_NEAR(coverage.weights[n], widths[n] * 5 / 12, 1e-3);
  EXPECT_EQ(coverage.missing_wedge, 0);
}

}  // namespace
}  // namespace sinoflow::testing
