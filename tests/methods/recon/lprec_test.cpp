#include <cmath>
#include <numbers>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using MedianWindow = double (*)(double frequency);

double shepp_window(double v) { return v == 0 ? 1 : std::sin(pi * v) / (pi * v); }
double flat(double /*frequency*/) { return 1; }

PlainRecon plain_lprec(Shape shape, double centre, int length, int side, MedianWindow window, double kappa) {
  static const std::vector delta{0.1286,  0.0598,  0.0081,  -0.4411, 1.3263,  -2.2500, 2.5445,
                                 -2.0143, 1.1345,  -0.4629, 0.1544,  -0.0726, 0.0813,  -0.1233,
                                 0.1644,  -0.1692, 0.1278,  -0.0683, 0.0244,  -0.0052, 0.0005};
  const int width = static_cast<int>(shape.columns);
  const int axis = side / 2 + width % 2;
  return {.length = length,
          .before = (length - width - width % 2) / 2,
          .response =
              [=](int k) {
                return 8 * kappa / static_cast<double>(shape.angles) * window(1.0 * k / length) *
                       (k + (k < 21 ? delta[k] : 0)) / length;
              },
          .centre = centre + width % 2 * 0.5,
          .rows = side,
          .columns = side,
          .axis_row = 1.0 * axis,
          .axis_column = 1.0 * axis};
}

void expect_as_plain_lprec(const MethodName& name, const Arguments& arguments, const Array& input,
                           const PlainRecon& plain) {
  const Array expected = plain(input);
  on_every_isa([&] { EXPECT_LT(relative_error(run_method(name, arguments, input).output, expected), 1e-4); });
}

TEST(Lprec, FollowsItsFormulaWithTheDefaults) {
  for (const int width : {20, 35}) {
    const Array input = noise_at_awkward_angles({35, 2, static_cast<std::size_t>(width)}, width);
    const int middle = width / 2;
    PlainRecon plain = plain_lprec(input.shape(), middle, width == 20 ? 64 : 128, width, shepp_window, 1);
    plain.factor = plain_mask(width, 0.95);
    expect_as_plain_lprec(lprec3d, {}, input, plain);
    expect_as_plain_lprec(old_lprec, {}, input,
                          plain_lprec(input.shape(), middle, width == 20 ? 40 : 72, width, flat, 0.5));
  }
}

TEST(Lprec, HasEachWindow) {
  const Array input = noise_at_awkward_angles({6, 1, 20}, 1);
  const MedianWindow hann = [](double v) { return std::pow(std::cos(pi * v), 2); };
  const std::map<std::string, MedianWindow> windows{
      {"ramp", flat},
      {"shepp", shepp_window},
      {"cosine", [](double v) { return std::cos(pi * v); }},
      {"cosine2", hann},
      {"hann", hann},
      {"hamming", [](double v) { return 0.54 + 0.46 * std::cos(2 * pi * v); }},
      {"parzen", [](double v) { return std::pow(1 - 2 * v, 3); }},
      {"none", nullptr}};
  for (const auto& [name, window] : windows) {
    SCOPED_TRACE(name);
    PlainRecon plain = plain_lprec(input.shape(), 8.7, 64, 20, window, 0.7);
    if (name == "none") plain.response = [](int) { return 4 * 0.7 * 64 / 6; };
    expect_as_plain_lprec(
        lprec3d,
        {{"center", 8.7}, {"filter_type", name}, {"filter_freq_cutoff", 0.7}, {"recon_mask_radius", Value()}},
        input, plain);
  }
}

TEST(Lprec, FiltersOnTheLengthThatItsOptionsGive) {
  const Array input = noise_at_awkward_angles({7, 1, 22}, 2);
  struct Case {
    bool power_of_2;
    int pad, length, side;
  };
  for (const Case c : {Case{true, 60, 256, 9}, Case{false, 0, 88, 41}, Case{false, 36, 94, 1}}) {
    expect_as_plain_lprec(lprec3d,
                          {{"power_of_2_oversampling", c.power_of_2},
                           {"detector_pad", c.pad},
                           {"recon_size", c.side},
                           {"recon_mask_radius", Value()}},
                          input, plain_lprec(input.shape(), 11, c.length, c.side, shepp_window, 1));
  }
}

// The grid is then two to four times as long as the line, so a ray's bins lie several cells apart.
TEST(Lprec, FollowsItsFormulaOnSlicesAsWideAsThePaddedLine) {
  for (const int width : {2, 6, 16}) {
    const Array input = noise_at_awkward_angles({13, 1, static_cast<std::size_t>(width)}, 5);
    expect_as_plain_lprec(old_lprec, {{"recon_size", 2 * width}}, input,
                          plain_lprec(input.shape(), width / 2.0, 2 * width, 2 * width, flat, 0.5));
  }
}

TEST(Lprec, WarnsOfTheHalfPixelOfAnOddWidth) {
  EXPECT_THAT(run_method(lprec3d, {}, noise_at_awkward_angles({4, 1, 9}, 3)).warnings,
              ElementsAre(HasSubstr("half a pixel")));
  EXPECT_THAT(run_method(lprec3d, {}, noise_at_awkward_angles({4, 1, 10}, 3)).warnings, ElementsAre());
}

TEST(Lprec, RefusesUnknownWindowsAndSlicesThatWouldRepeat) {
  const Array input = noise_at_awkward_angles({4, 1, 10}, 4);
  EXPECT_THAT(error_of([&] {
                run_method(lprec3d, {{"filter_type", "shep"}}, input);
              }),
              HasSubstr("Did you mean 'shepp'?"));
  EXPECT_THAT(error_of([&] {
                run_method(lprec3d, {{"recon_size", 33}}, input);
              }),
              HasSubstr("repeat after 32"));
}

}  // namespace
}  // namespace sinoflow::testing
