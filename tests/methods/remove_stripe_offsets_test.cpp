#include <gtest/gtest.h>

#include "tests/methods/every_isa.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/rod_scan.hpp"

namespace sinoflow::testing {
namespace {

Array without_stripes(const Array& scan, const Arguments& arguments = {}) {
  return run_method({"sinoflow.methods", "remove_stripe_based_sorting"}, arguments, scan).output;
}

Array rod_with_grains() {
  return scan_of_rods({121, 1, 200}, {101.3}, {{6, -9, 70, 0.005}, {30, 12, 9, 0.005}, {-20, 35, 6, -0.004}});
}

/// Narrow ones of either sign, one of them inside a wide one, and two that mirror each other.
Array with_stripes(const Array& scan) {
  return changed(scan, [](auto, auto, std::size_t x, double value) {
    const auto in = [&](std::size_t first, std::size_t width) {
      return x >= first && x < first + width ? 1.0 : 0.0;
    };
    return value + 0.1 * in(10, 1) - 0.08 * in(50, 3) + 0.06 * in(120, 18) + 0.1 * in(128, 2) +
           0.12 * (in(88, 1) + in(115, 1));
  });
}

TEST(RemoveStripeOffsets, RemovesNarrowAndWideStripes) {
  const Array clean = rod_with_grains();
  const Array striped = with_stripes(clean);
  on_every_isa([&] { EXPECT_LT(largest_difference(without_stripes(striped), clean), 0.01); });
  EXPECT_TRUE(same_bits(without_stripes(striped, {{"size", 1}}), striped));
}

TEST(RemoveStripeOffsets, EvensOutEachColumnsGain) {
  const Array clean = rod_with_grains();
  const Array gains = Array::random({1, 1, 200}, DType::f32, -0.01, 0.01, 4);
  const Array striped =
      changed(clean, [&](auto, auto, auto x, double value) { return value + gains(0, 0, x); });
  // A reconstruction weights fine detail, as the difference between neighbours does.
  const auto roughness = [&](const Array& scan) {
    double sum = 0;
    for (std::size_t x = 1; x < 200; ++x)
      sum += std::pow(scan(0, 0, x) - clean(0, 0, x) - scan(0, 0, x - 1) + clean(0, 0, x - 1), 2);
    return std::sqrt(sum);
  };
  EXPECT_LT(roughness(without_stripes(striped)), 0.35 * roughness(striped));
}

TEST(RemoveStripeOffsets, InterpolatesPartialStripesAndStuckColumns) {
  const Array clean = rod_with_grains();
  const Array striped = changed(clean, [](std::size_t view, auto, std::size_t x, double value) {
    return x == 150 ? 0.1 : value + (x == 70 && view > 30 && view < 70 ? 0.2 : 0);
  });
  const Array output = without_stripes(striped);
  EXPECT_LT(largest_difference(output, clean), 0.03);

  const Array throughout = without_stripes(striped, {{"dim", 2}});
  const auto bend = [](const Array& scan) {
    return std::abs(scan(110, 0, 69) + scan(110, 0, 71) - 2 * scan(110, 0, 70));
  };
  EXPECT_LT(bend(throughout), 1e-6);
  EXPECT_LT(largest_difference(throughout, clean), 0.03);
}

TEST(RemoveStripeOffsets, KeepsAWireAndACapillaryOnOrNearTheAxis) {
  for (const double column : {47.0, 47.25, 47.5, 47.8}) {
    for (const double off : {0.0, 0.7, 3.0}) {
      Array scan = scan_of_rods({90, 1, 96}, {column},
                                {{off, 0, 1.2, 0.3}, {0, off, 30, 0.05}, {0, off, 28.5, -0.05}});
      scan.volume.acquisition.axis = RotationAxis{column + 0.2};
      EXPECT_LT(largest_difference(without_stripes(scan), scan), 0.01)
          << column << ", " << off << " off the axis";
    }
  }
}

TEST(RemoveStripeOffsets, FollowsATiltedAxisAlsoInAnExcerpt) {
  const Array scan = scan_of_rods({40, 81, 64}, {31.4, 8}, {{0, 0, 0.8, 0.4}});
  EXPECT_LT(largest_difference(without_stripes(scan), scan), 0.01);

  Array excerpt({40, 2, 64}, DType::f32,
                [&](auto view, auto row, auto x) { return scan(view, row + 78, x); });
  excerpt.volume.is_logarithmic = true;
  excerpt.volume.acquisition = scan.volume.acquisition;
  EXPECT_GT(largest_difference(without_stripes(excerpt), excerpt), 0.2)
      << "There the wire looks like a stripe.";
  excerpt.volume.excerpt = Excerpt{.rows = 81, .first_row = 78};
  EXPECT_LT(largest_difference(without_stripes(excerpt), excerpt), 0.01);
}

TEST(RemoveStripeOffsets, TellsAWallFromAStripeWithoutAMirrorImage) {
  const Array clean = scan_of_rods({90, 1, 128}, {15.3}, {{0, 0, 80, 0.04}, {0, 0, 78, -0.04}});
  const Array striped =
      changed(clean, [](auto, auto, std::size_t x, double value) { return value + (x == 60 ? 0.1 : 0); });
  EXPECT_LT(largest_difference(without_stripes(striped), clean), 0.01);
}

TEST(RemoveStripeOffsets, SparesTheMiddleWhereTheAxisIsUnknown) {
  Array clean = scan_of_rods({90, 1, 96}, {52.2}, {{0, 0, 1.2, 0.3}});
  clean.volume.acquisition.axis.reset();
  const Array striped =
      changed(clean, [](auto, auto, std::size_t x, double value) { return value + (x == 20 ? 0.1 : 0); });
  EXPECT_LT(largest_difference(without_stripes(striped), clean), 0.01);
}

TEST(RemoveStripeOffsets, IsNotDisturbedByBlankViewsOrByTheOrder) {
  const Array clean = rod_with_grains();
  const Array striped = with_stripes(clean);
  EXPECT_TRUE(same_bits(without_stripes(interlaced(striped, 46)), interlaced(without_stripes(striped), 46)));

  const Array noise = Array::random(clean.shape(), DType::f32, 7, 11.5, 2);
  const auto is_blank = [](std::size_t view) { return view % 10 == 3 || (view > 50 && view < 64); };
  const Array output = without_stripes(changed(striped, [&](auto view, auto row, auto x, double value) {
    return is_blank(view) ? noise(view, row, x) : value;
  }));
  const Array lit = changed(output, [&](auto view, auto row, auto x, double value) {
    return is_blank(view) ? clean(view, row, x) : value;
  });
  EXPECT_LT(largest_difference(lit, clean), 0.01);
}

}  // namespace
}  // namespace sinoflow::testing
