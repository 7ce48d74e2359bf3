#include <bit>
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

/// The window is a function of the bin's frequency, and of its number over half of the number of bins.
using PlainWindow = std::function<double(double nu, double place)>;

PlainRecon plain_astra(Shape shape, double centre, int pad, int side, const PlainWindow& window) {
  PlainRecon plain = plain_fbp(shape, centre, pad, side, 1);
  const int m = plain.zeros_until = static_cast<int>(std::bit_ceil(2U * plain.length));
  std::vector<double> response;
  for (int k = 0; 2 * k <= m; ++k) {
    double ramp = 0.25;
    for (int n = 1; n < m; n += 2)
      ramp -= std::cos(2 * pi * k * n / m) / std::pow(pi * std::min(n, m - n), 2);
    response.push_back(!window ? 0.5 : ramp * (k == 0 ? 1 : window(1.0 * k / m, 2 * k / (m / 2.0 + 1))));
  }
  plain.response = [=](int k) { return pi / static_cast<double>(shape.angles) * response[k]; };
  plain.factor = [side, mask = plain_mask(side, 0.95)](int i, int j) { return mask(side - 1 - i, j); };
  return plain;
}

TEST(AstraFbp, FollowsItsFormulaWithAnyPaddingAndSize) {
  const PlainWindow flat = [](double, double) { return 1.0; };
  const Array even = noise_at_awkward_angles({21, 3, 32}, 1);
  expect_as_plain(fbp2d, {}, even, plain_astra(even.shape(), 16, 0, 32, flat));
  const Array odd = noise_at_awkward_angles({9, 1, 37}, 2);
  expect_as_plain(fbp2d, {{"center", 12.3}, {"detector_pad", 5}, {"recon_size", 75}}, odd,
                  plain_astra(odd.shape(), 12.3, 5, 75, flat));
}

TEST(AstraFbp, FollowsTheFormulaOfEachWindow) {
  const Array input = noise_at_awkward_angles({3, 1, 14}, 3);
  const auto expect_window = [&](const char* name, Arguments arguments, const PlainWindow& window) {
    SCOPED_TRACE(name);
    arguments["filter_type"] = name;
    expect_as_plain(fbp2d, arguments, input, plain_astra(input.shape(), 7, 0, 14, window));
  };
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
  expect_window("none", {}, nullptr);
  expect_window("lanczos", {}, [&](double nu, double) { return sinc(4 * nu - 1); });
  for (const double d : {1.0, 0.6}) {
    const Arguments cut = {{"filter_d", d == 1 ? Value() : Value(d)}};
    expect_window("shepp-logan", cut, [&](double nu, double) { return nu > d / 2 ? 0 : sinc(nu / d); });
    expect_window("cosine", cut, [&](double nu, double) { return nu > d / 2 ? 0 : std::cos(pi * nu / d); });
    expect_window("hann", cut,
                  [&](double nu, double) { return nu > d / 2 ? 0 : std::pow(std::cos(pi * nu / d), 2); });
  }
  for (const double given : {-1.0, 0.3}) {
    const Arguments shape = {{"filter_parameter", given}};
    const auto beta = [&](double usual) { return given < 0 ? usual : given; };
    expect_window("tukey", shape, [b = beta(0.5)](double, double place) {
      return std::abs(place - 1) <= b ? 1 : (1 + std::cos(pi * (place - b) / (1 - b))) / 2;
    });
    expect_window("gaussian", shape, [b = beta(0.4)](double nu, double) {
      return std::exp(-std::pow((4 * nu - 1) / b, 2) / 2);
    });
    expect_window("blackman", shape, [b = beta(0.16)](double nu, double) {
      return (1 - b) / 2 - std::cos(2 * pi * nu) / 2 + b / 2 * std::cos(4 * pi * nu);
    });
    expect_window("kaiser", shape, [b = beta(3)](double nu, double) {
      return j0(pi * b * std::sqrt(1 - std::pow(4 * nu - 1, 2))) / j0(pi * b);
    });
  }
}

TEST(AstraFbp, WarnsOfWhatItsWindowDoesNotRead) {
  const Array input = noise_at_awkward_angles({3, 1, 8}, 4);
  EXPECT_THAT(run_method(fbp2d, {{"filter_d", 0.5}, {"filter_parameter", 2}}, input).warnings,
              ::testing::ElementsAre(HasSubstr("'filter_parameter' has no"), HasSubstr("'filter_d' has no")));
  EXPECT_TRUE(run_method(fbp2d, {{"filter_type", "hann"}, {"filter_d", 0.5}}, input).warnings.empty());
}

}  // namespace
}  // namespace sinoflow::testing
