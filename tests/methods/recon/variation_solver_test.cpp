// `reconstruct` with `algorithm: tv`, on noisy scans of an analytic phantom.
#include <random>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/ellipse_phantom.hpp"
#include "tests/methods/recon/recon_reference.hpp"

namespace sinoflow::testing {
namespace {

class VariationReconstruction : public ::testing::Test {
 protected:
  static constexpr int side = 96;
  static constexpr double level = 0.015;

  static Array noisy(const Array& exact, double photons) {
    std::mt19937 random(1);
    Array result(exact.shape(), DType::f32, [&](auto... at) {
      const int counts = std::poisson_distribution<int>(photons * std::exp(-exact(at...)))(random);
      return -std::log(std::max<double>(counts, 0.5) / photons);
    });
    result.volume.angles = exact.volume.angles;
    return result;
  }

  Array scan(const std::vector<double>& angles, double photons) const {
    return noisy(phantom.sinograms(angles, side, {47.3}), photons);
  }

  double error(const Array& input, Arguments arguments = {}) const {
    arguments.insert({{"algorithm", "tv"}, {"center", 47.3}, {"size", side}});
    const std::vector<double> means = phantom.slice(side, side / 2.0);
    const Array truth({side, 1, side}, DType::f32, [&](auto i, auto, auto j) { return means[i * side + j]; });
    return relative_error(run_method(reconstruct, arguments, input).output, truth);
  }

  const Phantom phantom{{{level, 40, 33, 1, 0, 20},
                         {-level, 6, 11, 17, 5, 0},
                         {level, 7, 7, -20, -8, 0},
                         {0.3 * level, 9, 4, 0, 18, 0}},
                        1};
};

TEST_F(VariationReconstruction, BeatsBackprojectionAndCglsAtItsBestOnFewNoisyViews) {
  for (const auto& [views, photons] : {std::pair{20, 1e4}, std::pair{60, 1e3}, std::pair{180, 200.0}}) {
    const Array input = scan(even_angles(views, 0, 180), photons);
    double others = error(input, {{"algorithm", "fourier"}, {"filter", "hann"}});
    for (const int iterations : {4, 6, 10})
      others = std::min(others, error(input, {{"algorithm", "cgls"}, {"iterations", iterations}}));
    EXPECT_LT(error(input), 0.7 * others) << views;
  }
}

TEST_F(VariationReconstruction, LikeTheOtherSolversLeavesNoDarkRimOnASampleThatFillsTheView) {
  for (const auto& [radius, tolerance] : {std::pair{45.0, 0.03}, std::pair{49.0, 0.1}}) {
    const Phantom disc{{{level, radius, radius, 0, 0, 0}}, 1};
    const Array input = disc.sinograms(even_angles(150, 0, 180), side, {47.5});
    for (const char* algorithm : {"tv", "cgls", "sirt"}) {
      const Array slice = run_method(reconstruct, {{"algorithm", algorithm}, {"center", 47.5}}, input).output;
      double rim = 0;
      for (const int offset : {-42, -41, 41, 42})
        rim += (slice(side / 2 + offset, 0, side / 2) + slice(side / 2, 0, side / 2 + offset)) / 8;
      EXPECT_NEAR(rim / level, 1, tolerance) << algorithm << ", " << radius;
    }
  }
}

TEST_F(VariationReconstruction, FindsAboutTheBestStrengthAtAnyNoise) {
  for (const double photons : {200.0, 3e3, 5e4}) {
    const Array input = scan(even_angles(60, 0, 180), photons);
    const double usual = error(input);
    for (const double strength : {0.25, 4.0})
      EXPECT_LT(usual, error(input, {{"strength", strength}})) << photons << ", " << strength;
  }
}

TEST_F(VariationReconstruction, SettlesWhateverTheAngles) {
  std::mt19937 random(2);
  const auto crowded = [&](std::size_t count, double power) {
    std::vector<double> angles(count);
    for (double& angle : angles) angle = 3.2 * std::pow(std::uniform_real_distribution()(random), power);
    return angles;
  };
  std::vector<double> two_fans = even_angles(40, 0, 20);
  for (const double angle : even_angles(40, 80, 100)) two_fans.push_back(angle);
  for (const std::vector<double>& angles :
       {even_angles(1, 45, 46), std::vector(30, 0.8), even_angles(90, 0, 60), two_fans,
        even_angles(150, 0, 900), crowded(100, 1), crowded(200, 5)}) {
    const Array input = scan(angles, 1e4);
    const double early = error(input);
    EXPECT_LT(early, 1) << angles.size();
    EXPECT_LT(error(input, {{"iterations", 60}}), 1.1 * early) << angles.size();
  }
}

// With far more columns than views, the rays' variances leave no margin for a step that is too long.
TEST_F(VariationReconstruction, SettlesOnAWideDetectorWhereDirectionsRepeat) {
  for (const double span : {360.0, 1440.0, 1.0}) {
    const Array input = noisy(phantom.sinograms(even_angles(8, 45, 45 + span), 256, {47.3}), 1e4);
    EXPECT_LT(error(input, {{"iterations", 40}}), 1.1 * error(input)) << span;
  }
}

TEST_F(VariationReconstruction, SettlesAboutAnOffsetAxis) {
  for (const double centre : {2.4, 15.0}) {
    const Array input = noisy(phantom.sinograms(even_angles(120, 0, 360), 64, {centre}), 1e4);
    for (const int iterations : {10, 60})
      EXPECT_LT(error(input, {{"center", centre}, {"iterations", iterations}}), 0.07) << centre;
  }
}

TEST_F(VariationReconstruction, LeavesNoNegativeVoxelWhereAsked) {
  const Array input = scan(even_angles(30, 0, 180), 1e3);
  const auto least = [&](bool clips) {
    const Array slice =
        run_method(reconstruct, {{"algorithm", "tv"}, {"nonnegativity", clips}}, input).output;
    double value = 1;
    for (int n = 0; n < side * side; ++n) value = std::min(value, slice(n / side, 0, n % side));
    return value;
  };
  EXPECT_LT(least(false), 0);
  EXPECT_EQ(least(true), 0);
}

TEST_F(VariationReconstruction, GivesEachSliceItsOwnNoiseAndBitsInAnyBatch) {
  const Array grain = Array::random({21, 7, 45}, DType::f32, 0, 1, 3);
  const double scales[] = {1, 0, 1e-12, 0.01, 1e9, 0.3, -2};
  Array input(grain.shape(), DType::f32,
              [&](auto angle, auto row, auto column) { return scales[row] * grain(angle, row, column); });
  input.volume.angles = even_angles(21, 0, 180);
  const Arguments arguments{{"algorithm", "tv"}, {"iterations", 3}};
  on_every_isa([&] {
    const Array alone = run_method(reconstruct, arguments, input, {.batch = 1}).output;
    EXPECT_TRUE(
        same_bits(run_method(reconstruct, arguments, input, {.batch = 4, .workers = 3}).output, alone));
    for (std::size_t row = 0; row < 7; ++row)
      EXPECT_NEAR(alone(22, row, 22), 0.01 * scales[row], 0.01 * std::abs(scales[row])) << row;
  });
}

}  // namespace
}  // namespace sinoflow::testing
