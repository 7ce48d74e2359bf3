#include <gtest/gtest.h>

#include <array>

#include "tests/methods/every_isa.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/rod_scan.hpp"

namespace sinoflow::testing {
namespace {

const MethodName own_dezinger{"sinoflow.methods", "remove_outlier"};

Array without_zingers(const Array& scan, const Arguments& arguments = {}) {
  return run_method(own_dezinger, arguments, scan).output;
}

Array smooth_sample() { return scan_of_rods({61, 4, 70}, {34.3}, {{3, -2, 24, 0.015}, {10, 5, 6, 0.01}}); }

/// Single ones, also in the first and last view, row and column; clusters; and one pixel in two views in a
/// row.
Array with_zingers(Array scan) {
  const std::vector<std::array<std::size_t, 3>> pixels{
      {0, 0, 0},   {60, 3, 69}, {0, 2, 30},  {60, 0, 41}, {9, 1, 69},  {12, 3, 11}, {20, 1, 25}, {20, 1, 26},
      {31, 1, 40}, {31, 1, 41}, {31, 2, 40}, {31, 2, 41}, {44, 2, 50}, {45, 2, 50}, {52, 0, 0},  {52, 0, 1}};
  for (const auto& [view, row, x] : pixels) scan.set(view, row, x, scan(view, row, x) - 0.6);
  return scan;
}

Array as_transmission(const Array& scan) {
  Array result = changed(scan, [](auto, auto, auto, double value) { return std::exp(-value); });
  result.volume.is_logarithmic = false;
  return result;
}

TEST(RemoveZingers, ReplacesThemInAttenuationAndInTransmission) {
  const Array clean = smooth_sample();
  const Array hit = with_zingers(clean);
  on_every_isa([&] {
    EXPECT_LT(largest_difference(without_zingers(hit), clean), 0.04);
    EXPECT_LT(largest_difference(without_zingers(as_transmission(hit)), as_transmission(clean)), 0.04);
  });
}

TEST(RemoveZingers, LeavesDarkSpotsAndThoseBelowDif) {
  Array scan = with_zingers(smooth_sample());
  scan.set(25, 1, 33, 3);
  EXPECT_TRUE(same_bits(without_zingers(scan, {{"dif", 0.8}}), scan));
}

TEST(RemoveZingers, TellsThemFromNoiseAboveDif) {
  const Array noisy = scan_of_rods({40, 3, 200}, {99.5}, {{0, 0, 80, 0.01}}, 0.3);
  Array hit = noisy;
  hit.set(17, 1, 90, 0);
  Array output = without_zingers(hit);
  EXPECT_NEAR(output(17, 1, 90), 1.6, 0.3);
  output.set(17, 1, 90, noisy(17, 1, 90));
  EXPECT_LT(relative_error(output, noisy), 0.02);
}

TEST(RemoveZingers, KeepsWiresAndPoresThatMoveSeveralPixelsAView) {
  for (const std::size_t rows : {1, 2, 5}) {
    const Shape shape{40, rows, 96};
    const Array wires =
        scan_of_rods(shape, {47.6}, {{0, 0, 44, 0.01}, {36, 8, 0.8, 0.6}, {-10, 30, 1.2, 0.5}});
    const Array pore = scan_of_rods(shape, {47.6}, {{-25, -25, 1, -0.3}});
    const Array scan = changed(wires, [&](auto view, auto row, auto x, double value) {
      return row == 0 ? value + pore(view, row, x) : value;
    });
    EXPECT_TRUE(same_bits(without_zingers(scan), scan)) << rows << " rows";
  }
}

TEST(RemoveZingers, FollowsTheAnglesAndNeedsSinogramsOnlyThen) {
  const Array hit = with_zingers(smooth_sample());
  const Array golden = interlaced(hit, 23);
  EXPECT_TRUE(same_bits(without_zingers(golden), interlaced(without_zingers(hit), 23)));
  EXPECT_EQ(make_method(own_dezinger, {})->plan(golden.volume).pattern, Pattern::sinogram);
  EXPECT_FALSE(make_method(own_dezinger, {})->plan(hit.volume).pattern);

  Volume backwards = hit.volume;
  backwards.angles = std::vector<double>(std::make_reverse_iterator(hit.volume.angles.end()),
                                         std::make_reverse_iterator(hit.volume.angles.begin()));
  EXPECT_FALSE(make_method(own_dezinger, {})->plan(backwards).pattern);
}

TEST(RemoveZingers, WorksBetweenBlankViews) {
  const auto blanked = [](const Array& scan) {
    return changed(scan, [](std::size_t view, auto, auto, double value) {
      return view == 19 || view == 21 || (view > 28 && view < 34 && view != 31) ? 11.5 : value;
    });
  };
  const Array clean = blanked(smooth_sample());
  const Array hit = blanked(with_zingers(smooth_sample()));
  EXPECT_LT(largest_difference(without_zingers(hit), clean), 0.04);
  EXPECT_LT(largest_difference(without_zingers(as_transmission(hit)), as_transmission(clean)), 0.04);
}

TEST(RemoveZingers, TakesWiderOnesWithALargerKernel) {
  const Array clean = smooth_sample();
  const Array hit = changed(clean, [](std::size_t view, std::size_t row, std::size_t x, double value) {
    return view == 30 && row < 3 && x >= 30 && x < 35 ? value - 1 : value;
  });
  EXPECT_GT(largest_difference(without_zingers(hit), clean), 0.9);
  EXPECT_LT(largest_difference(without_zingers(hit, {{"kernel_size", 5}}), clean), 0.04);
}

TEST(RemoveZingers, LooksOnlyWithinThePlaneThatAxisNames) {
  const Array clean = smooth_sample();
  const Array hot = changed(clean, [](auto, std::size_t row, std::size_t x, double value) {
    return row == 1 && x == 33 ? value - 1 : value;
  });
  EXPECT_TRUE(same_bits(without_zingers(hot), hot));
  EXPECT_LT(largest_difference(without_zingers(hot, {{"axis", 0}}), clean), 0.04);
  EXPECT_EQ(make_method(own_dezinger, {{"axis", 1}})->plan(clean.volume).halo.sinogram, 0);
}

}  // namespace
}  // namespace sinoflow::testing
