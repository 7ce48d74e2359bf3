#include <cmath>
#include <numbers>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

PlainRecon plain_fbp(Shape shape, double centre, int pad, int side, double alpha) {
  const int n = static_cast<int>(shape.columns) + 2 * pad;
  double sines = 0;
  double squares = 0;
  for (int m = 0; m < n; ++m) {
    const double u = alpha / 2 * (2 * pi * m / n - pi);
    sines += u * std::sin(u);
    squares += u * u;
  }
  const double scale = std::pow(sines / squares, 2) / static_cast<double>(shape.angles) * 2 / alpha;
  return {.length = n,
          .before = pad,
          .response = [=](int k) { return scale * std::abs(std::sin(alpha * pi * (k + n % 2 * 0.5) / n)); },
          .interpolation = PlainRecon::Interpolation::linear,
          .centre = centre,
          .rows = side,
          .columns = side,
          .axis_row = (side - 1) / 2.0,
          .axis_column = (side - 1) / 2.0};
}

void expect_as_plain(const MethodName& name, const Arguments& arguments, const Array& input,
                     const PlainRecon& plain) {
  const Array expected = plain(input);
  on_every_isa([&] { EXPECT_LT(relative_error(run_method(name, arguments, input).output, expected), 2e-5); });
}

TEST(Fbp, FollowsItsFormulaWithTheDefaults) {
  for (const int width : {32, 37}) {
    const Array input = noise_at_awkward_angles({35, 3, static_cast<std::size_t>(width)}, width);
    const int middle = width / 2;
    PlainRecon plain = plain_fbp(input.shape(), middle, 0, width, 0.35);
    plain.factor = plain_mask(width, 0.95);
    expect_as_plain(fbp3d, {}, input, plain);
    expect_as_plain(old_fbp, {}, input, plain_fbp(input.shape(), middle, 0, width, 1.1));
  }
}

TEST(Fbp, FollowsItsFormulaOverManyPatches) {
  const Array input = noise_at_awkward_angles({19, 1, 170}, 1);
  for (const double radius : {0.7, 2.0}) {
    PlainRecon plain = plain_fbp(input.shape(), 61.3, 9, 203, 0.6);
    plain.factor = plain_mask(203, radius);
    expect_as_plain(fbp3d,
                    {{"center", 61.3},
                     {"detector_pad", 9},
                     {"recon_size", 203},
                     {"filter_freq_cutoff", 0.6},
                     {"recon_mask_radius", radius}},
                    input, plain);
  }
}

TEST(Fbp, PadsToTheCornersAndHalfAsFarAgain) {
  const Array input = noise_at_awkward_angles({5, 1, 51}, 2);
  EXPECT_TRUE(same_bits(run_method(fbp3d, {{"detector_pad", true}}, input).output,
                        run_method(fbp3d, {{"detector_pad", 15}}, input).output));
}

TEST(Fbp, LeavesOneVoxelAtAMaskRadiusOfAHalfAndNoneBelow) {
  const Array input = noise_at_awkward_angles({5, 1, 20}, 3);
  const auto voxels_left = [&](double radius) {
    const Array slice = run_method(fbp3d, {{"recon_mask_radius", radius}}, input).output;
    int count = 0;
    for (std::size_t n = 0; n < 400; ++n) count += slice(n / 20, 0, n % 20) != 0 ? 1 : 0;
    return count;
  };
  EXPECT_EQ(voxels_left(0.5), 1);
  EXPECT_EQ(voxels_left(0.49), 0);
  EXPECT_EQ(voxels_left(1e-320), 0);
}

TEST(Fbp, RefusesAPaddingThatIsNoCount) {
  const Array input = noise_at_awkward_angles({5, 1, 20}, 4);
  for (const Value& pad : {Value(-1), Value(2.5), Value("auto"), Value(1e18)}) {
    EXPECT_THAT(error_of([&] {
                  run_method(fbp3d, {{"detector_pad", pad}}, input);
                }),
                HasSubstr("detector_pad"));
  }
  EXPECT_THAT(error_of([&] {
                run_method(fbp3d, {{"detector_pad", 1000000}}, input);
              }),
              HasSubstr("Pad less"));
}

}  // namespace
}  // namespace sinoflow::testing
