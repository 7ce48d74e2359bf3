// The host's versions are tested against the formulas, so here they are the truth.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tests/device/precision.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;

struct Subject {
  MethodName name;
  Arguments arguments;
};

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
  return stream << subject.name.method;
}

const Subject reconstruct{{"sinoflow.methods", "reconstruct"}};
const Subject fbp2d{{"httomolibgpu.recon.algorithm", "FBP2d_astra"}};
const Subject fbp3d{{"httomolibgpu.recon.algorithm", "FBP3d_tomobar"}};
const Subject old_fbp{{"httomolibgpu.recon.algorithm", "FBP"}};
const Subject lprec3d{{"httomolibgpu.recon.algorithm", "LPRec3d_tomobar"}};
const Subject old_lprec{{"httomolibgpu.recon.algorithm", "LPRec"}};
const Subject gridrec{{"tomopy.recon.algorithm", "recon"}, {{"algorithm", "gridrec"}}};

/// It has all frequencies. Its angles are neither ordered nor even, and some lie on the grid's axes and
/// diagonals.
Array noise(Shape shape, unsigned seed) {
  Array values = Array::random(shape, DType::f32, -1, 1, seed);
  std::mt19937 random(seed);
  std::vector<double> angles(shape.angles);
  for (double& angle : angles) {
    const double eighths = std::uniform_real_distribution(-12.0, 12.0)(random);
    angle = pi / 4 * (random() % 3 == 0 ? std::round(eighths) : eighths);
  }
  values.volume.angles = angles;
  return values;
}

/// Both sides have the same tables, so they differ by rounding alone.
::testing::AssertionResult agrees(const Subject& method, Arguments arguments, const Array& input) {
  arguments.insert(method.arguments.begin(), method.arguments.end());
  const MethodOutcome expected = run_method(method.name, arguments, input);
  const MethodOutcome got = run_on_device(method.name, arguments, input);
  if (got.warnings != expected.warnings) return ::testing::AssertionFailure() << "the warnings differ";
  const double size = largest_difference(
      expected.output, Array(expected.output.shape(), DType::f32, [](auto...) { return 0.0; }));
  const double error = largest_difference(got.output, expected.output);
  if (error <= reconstruction_tolerance(5e-5) * size) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << method << " is " << error << " off, in values of up to " << size;
}

class EachDeviceReconstruction : public ::testing::TestWithParam<Subject> {};

TEST_P(EachDeviceReconstruction, AgreesWithTheHostAtAwkwardShapesAndAngles) {
  std::mt19937 random(5);
  for (unsigned round = 0; round < 8; ++round) {
    const Shape shape{1 + random() % 40, 1 + round % 4, 2 + random() % (round % 2 == 0 ? 12 : 70)};
    const double centre = 0.4 * static_cast<double>(shape.columns);
    EXPECT_TRUE(agrees(GetParam(), {{"center", centre}}, noise(shape, round)))
        << shape.angles << " x " << shape.rows << " x " << shape.columns;
  }
}

// A tile places its windows more than once, and the grid's crowd is wider than the window, or than the grid.
TEST_P(EachDeviceReconstruction, AgreesWithTheHostOnManyAngles) {
  EXPECT_TRUE(agrees(GetParam(), {}, noise({275, 1, 24}, 1)));
  EXPECT_TRUE(agrees(GetParam(), {}, noise({530, 1, 8}, 2)));
}

TEST_P(EachDeviceReconstruction, AgreesWithTheHostWhereAllAnglesAreTheSame) {
  Array input = noise({5, 1, 20}, 3);
  for (const double angle : {0.0, pi / 2, -pi / 2, pi, 0.3}) {
    input.volume.angles = std::vector(5, angle);
    EXPECT_TRUE(agrees(GetParam(), {}, input)) << angle;
  }
}

TEST_P(EachDeviceReconstruction, AgreesWithTheHostOnACentreOutsideTheDetector) {
  for (const double centre : {-3.0, 30.0, 3e9, -1.7e308}) {
    EXPECT_TRUE(agrees(GetParam(), {{"center", centre}}, noise({7, 1, 24}, 4))) << centre;
  }
}

INSTANTIATE_TEST_SUITE_P(Methods, EachDeviceReconstruction,
                         ::testing::Values(fbp3d, lprec3d, old_lprec, gridrec),
                         [](const auto& instance) { return instance.param.name.method; });

TEST(DeviceReconstruction, PadsCropsExtendsAndMasks) {
  const Array input = noise({9, 2, 45}, 6);
  for (const Subject& method : {fbp2d, fbp3d, lprec3d}) {
    EXPECT_TRUE(agrees(method, {{"detector_pad", true}, {"recon_size", 17}}, input));
    EXPECT_TRUE(
        agrees(method, {{"detector_pad", 4}, {"recon_size", 70}, {"recon_mask_radius", Value()}}, input));
    // Whole tiles are masked.
    EXPECT_TRUE(agrees(method, {{"recon_size", 99}, {"recon_mask_radius", 0.6}}, input));
  }
}

TEST(DeviceReconstruction, TakesTheLogarithmFirstWhereAsked) {
  Array transmission = Array::random({9, 3, 21}, DType::f32, 0.1, 1, 7);
  transmission.set(2, 1, 0, 0);
  transmission.set(5, 2, 9, -1);
  for (const Subject& method : {old_fbp, old_lprec})
    EXPECT_TRUE(agrees(method, {{"neglog", true}}, transmission));
}

TEST(DeviceReconstruction, UsesTheFilterThatWasAskedFor) {
  const Array input = noise({6, 1, 30}, 8);
  EXPECT_TRUE(agrees(fbp3d, {{"filter_freq_cutoff", 0.8}}, input));
  EXPECT_TRUE(agrees(lprec3d, {{"filter_type", "none"}, {"power_of_2_oversampling", false}}, input));
  EXPECT_TRUE(agrees(gridrec, {{"filter_name", "butterworth"}, {"filter_par", Value::List{0.3, 2}}}, input));
}

TEST(DeviceReconstruction, WeighsAnglesAndAlignsRowsForEachAlgorithm) {
  const Array uneven = noise({11, 2, 24}, 11);
  Array full_turn = noise({12, 6, 20}, 12);
  std::vector<double> angles;
  for (int n = 0; n < 12; ++n) angles.push_back(n * pi / 6);
  full_turn.volume.angles = angles;
  for (Arguments arguments : {Arguments{{"algorithm", "fourier"}},
                              {{"algorithm", "fbp"}},
                              {{"algorithm", "tv"}, {"iterations", 3}},
                              {{"algorithm", "sirt"}, {"iterations", 2}},
                              {{"algorithm", "cgls"}, {"iterations", 2}}}) {
    EXPECT_TRUE(agrees(reconstruct, arguments, uneven));
    arguments.insert({{"center", 5.3}, {"tilt", 9}, {"size", 28}, {"pixel_size", 2}});
    EXPECT_TRUE(agrees(reconstruct, arguments, full_turn));
    arguments.emplace("leave_out", Value::List{0, 4, 5});
    EXPECT_TRUE(agrees(reconstruct, arguments, full_turn));
    EXPECT_TRUE(agrees(reconstruct, arguments, uneven));
  }
  const auto in_batches = [&](std::size_t batch) {
    return run_on_device(reconstruct.name, {{"tilt", 9}}, full_turn, {.batch = batch}).output;
  };
  EXPECT_TRUE(same_bits(in_batches(8), in_batches(1)));
}

TEST(DeviceReconstruction, MakesOblongSlices) {
  const Array input = noise({21, 1, 50}, 9);
  EXPECT_TRUE(agrees(gridrec, {{"num_gridx", 64}, {"num_gridy", 5}}, input));
  EXPECT_TRUE(agrees(gridrec, {{"num_gridx", 9}, {"num_gridy", 61}}, input));
}

// Rays take more steps than are placed at once, and the last group of slices is not full.
TEST(DeviceSolvers, AgreeWithTheHostOnPaddedGridsAtAwkwardAngles) {
  const Arguments arguments{{"center", 27.3}, {"detector_pad", 5}, {"recon_size", 40}, {"iterations", 2}};
  for (const char* name : {"SIRT3d_tomobar", "CGLS3d_tomobar"}) {
    EXPECT_TRUE(agrees({{fbp3d.name.module, name}}, arguments, noise({19, 3, 59}, 11))) << name;
  }
}

// The host's pair is tested for being each other's transpose.
TEST(DeviceSolvers, AgreeWithTheHostOnTheFourierProjectors) {
  for (const Shape shape : {Shape{33, 5, 70}, Shape{1, 1, 1}, Shape{8, 2, 9}}) {
    for (const char* algorithm : {"cgls", "tv"}) {
      const Arguments arguments{{"algorithm", algorithm}, {"iterations", 2}};
      const Array input = noise(shape, 14);
      EXPECT_TRUE(agrees(reconstruct, arguments, input)) << algorithm << shape.angles;
      EXPECT_TRUE(same_bits(run_on_device(reconstruct.name, arguments, input, {.batch = 1}).output,
                            run_on_device(reconstruct.name, arguments, input, {.batch = 8}).output));
    }
  }
}

TEST(DeviceSolvers, AgreeWithTheHostOnSubsetsAndOblongGrids) {
  const Array input = Array::random({7, 2, 20}, DType::f32, 1, 2, 12);
  Arguments arguments{{"center", 9.7}, {"num_gridx", 13}, {"num_gridy", 35}};
  EXPECT_TRUE(agrees({gridrec.name, {{"algorithm", "fbp"}}}, arguments, input));
  arguments.insert({{"num_block", 3}, {"ind_block", Value::List{6, 0, 3, 1, 4, 5, 2}}});
  for (const char* algorithm : {"bart", "osem"}) {
    EXPECT_TRUE(agrees({gridrec.name, {{"algorithm", algorithm}}}, arguments, input)) << algorithm;
  }
}

TEST(DeviceSolvers, AgreeWithTheHostOnACentreOutsideTheDetector) {
  for (const double centre : {-3.3, 3e9, -1.7e308}) {
    EXPECT_TRUE(agrees({gridrec.name, {{"algorithm", "sirt"}}}, {{"center", centre}}, noise({7, 1, 24}, 13)))
        << centre;
  }
}

TEST(DeviceReconstruction, StaysPreciseOnAWideDetector) {
  const Array input = noise({3, 1, 4100}, 10);
  EXPECT_TRUE(agrees(fbp3d, {{"center", 4000.3}, {"recon_size", 40}}, input));
  EXPECT_TRUE(agrees(lprec3d, {{"center", 4000.3}, {"recon_size", 12}}, input));
}

}  // namespace
}  // namespace sinoflow::testing
