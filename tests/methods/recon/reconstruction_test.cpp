// What holds for each reconstruction method.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/ellipse_phantom.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

/// Of a slice of 512 over its gain against the truth, inside 0.9 of its radius.
struct Errors {
  double mean;
  double rms;
};

Errors errors_of(const Array& slice, double gain, const std::vector<double>& truth) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (int n = 0; n < 512 * 512; ++n) {
    const int i = n / 512;
    const int j = n % 512;
    if (std::hypot(i - 255.5, j - 255.5) > 0.9 * 256) continue;
    const double error = slice(i, 0, j) / gain - truth[n];
    count += 1;
    sum += error;
    squares += error * error;
  }
  return {sum / count, std::sqrt(squares / count)};
}

class SheppLogan : public ::testing::Test {
 protected:
  const Phantom phantom{shepp_logan, 240};
  const Array sinogram = phantom.sinogram(804, 512, 255.5);
};

TEST_F(SheppLogan, ComesOutOfTheFourierMethodWithItsTrueValues) {
  const Array slice = run_method(lprec3d, {{"center", 255.5}}, sinogram).output;
  const Errors errors = errors_of(slice, 8 / pi, phantom.slice(512, 256));
  EXPECT_LT(errors.rms, 0.0165);
  EXPECT_NEAR(errors.mean, 0, 0.0005);
}

// ToMoBAR's filter loses the mean of each padded line, which lowers the whole slice.
TEST_F(SheppLogan, ComesOutOfFbpWithTheOffsetOfTheOriginal) {
  const Array slice = run_method(fbp3d, {{"center", 255.5}, {"detector_pad", true}}, sinogram).output;
  const Errors errors = errors_of(slice, 1.882, phantom.slice(512, 255.5));
  EXPECT_NEAR(errors.rms, 0.029, 0.001);
  EXPECT_NEAR(errors.mean, -0.024, 0.001);
}

TEST_F(SheppLogan, ComesOutOfReconstructWithItsTrueValues) {
  const std::vector<double> truth = phantom.slice(512, 256);
  for (const char* algorithm : {"fourier", "fbp"}) {
    const Errors errors =
        errors_of(run_method(reconstruct, {{"algorithm", algorithm}}, sinogram).output, 1, truth);
    EXPECT_LT(errors.rms, 0.0165) << algorithm;
    EXPECT_NEAR(errors.mean, 0, 0.0002) << algorithm;
  }
}

struct Subject {
  MethodName name;
  Arguments arguments;
  double gain;
  /// In a slice of 96.
  double axis_row, axis_column;

  MethodOutcome run(Arguments more, const Array& input, RigOptions options = {}) const {
    more.insert(arguments.begin(), arguments.end());
    return run_method(name, more, input, std::move(options));
  }
};

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
  return stream << subject.name.method;
}

class EachReconstruction : public ::testing::TestWithParam<Subject> {};

TEST_P(EachReconstruction, PutsADiscInItsPlaceWithItsGain) {
  const Subject& method = GetParam();
  const Array sinogram = Phantom({{1, 5, 5, 3, 7, 0}}, 1).sinogram(150, 96, 44.25);
  const Array slice = method.run({{"center", 44.25}}, sinogram).output;
  double mass = 0;
  double row_moment = 0;
  double column_moment = 0;
  double air = 0;
  for (int n = 0; n < 400; ++n) air += slice(55 + n / 20, 0, 35 + n % 20) / 400;
  for (int i = 30; i < 52; ++i) {
    for (int j = 40; j < 62; ++j) {
      const double value = slice(i, 0, j) - air;
      mass += value;
      row_moment += value * i;
      column_moment += value * j;
    }
  }
  EXPECT_NEAR(mass / (25 * pi), method.gain, 0.03 * method.gain);
  EXPECT_NEAR(row_moment / mass, method.axis_row - 7, 0.1);
  EXPECT_NEAR(column_moment / mass, method.axis_column + 3, 0.1);
}

TEST_P(EachReconstruction, GivesTheSameBitsInAnyBatchAtAwkwardAngles) {
  std::mt19937 random(11);
  for (int round = 0; round < 4; ++round) {
    const Array input = noise_at_awkward_angles({1 + random() % 90, 7, 1 + random() % 150}, round);
    on_every_isa([&] {
      const Array single = GetParam().run({}, input, {.batch = 1}).output;
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 2, .workers = 3}).output, single));
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 4}).output, single));
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 8}).output, single));
    });
  }
}

// A sweep may still run them.
TEST_P(EachReconstruction, ObjectsToACentreOutsideTheDetectorHoweverFar) {
  const Array input = noise_at_awkward_angles({20, 1, 24}, 1);
  for (const double centre : {-1.0, 24.0, 135.0, -110.0, 3e9, -1e19, 1.7e308}) {
    const MethodOutcome outcome = GetParam().run({{"center", centre}}, input);
    EXPECT_THAT(outcome.objection, HasSubstr("outside the detector"));
    EXPECT_EQ(largest_difference(outcome.output, outcome.output), 0) << "NaN at " << centre;
  }
  EXPECT_EQ(GetParam().run({{"center", 23}}, input).objection, "");
}

TEST_P(EachReconstruction, RefusesAnglesThatDoNotFit) {
  Array input = noise_at_awkward_angles({5, 1, 8}, 2);
  input.volume.angles = std::vector<double>{0, 1, 2, 3, NAN};
  EXPECT_THAT(error_of([&] { GetParam().run({}, input); }), HasSubstr("angles are numbers"));
  input.volume.angles = std::vector<double>{0, 1, 2, 3};
  EXPECT_THAT(error_of([&] { GetParam().run({}, input); }), HasSubstr("the scan has 4 angles"));
}

INSTANTIATE_TEST_SUITE_P(Methods, EachReconstruction,
                         ::testing::Values(Subject{fbp3d, {}, 1.882, 47.5, 47.5},
                                           Subject{fbp2d, {}, 1, 47.5, 47.5},
                                           Subject{reconstruct, {}, 1, 48, 48},
                                           Subject{lprec3d, {}, 2.546, 48, 48},
                                           Subject{tomopy_recon, {{"algorithm", "gridrec"}}, 1.118, 47, 48}),
                         [](const auto& instance) { return instance.param.name.method; });

TEST(Reconstruction, TakesTheLogarithmFirstWhereAsked) {
  const Array transmission = Array::random({9, 3, 21}, DType::f32, 0.1, 1, 3);
  const Array integrals(transmission.shape(), DType::f32,
                        [&](auto... index) { return -std::log(transmission(index...)); });
  for (const MethodName& name : {fbp2d, fbp3d, lprec3d}) {
    const Array expected = run_method(name, {{"detector_pad", 4}}, integrals).output;
    on_every_isa([&] {
      const Array got = run_method(name, {{"detector_pad", 4}, {"neglog", true}}, transmission).output;
      EXPECT_LT(relative_error(got, expected), 1e-5);
    });
  }
}

}  // namespace
}  // namespace sinoflow::testing
