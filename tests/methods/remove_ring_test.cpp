#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing::rings {
namespace {

const MethodName remove_ring{"tomopy.misc.corr", "remove_ring"};

int rounded(double value) { return static_cast<int>(std::floor(value + 0.5)); }

/// The filter in plain loops, for one slice.
struct PlainRingFilter {
  double cx;
  double cy;
  int rwidth;
  int theta_min;
  bool reflects;
  double thresh = 300;
  double low = -100;
  double high = 300;

  Arguments arguments() const {
    return {{"center_x", cx},     {"center_y", cy},
            {"rwidth", rwidth},   {"theta_min", theta_min},
            {"thresh", thresh},   {"thresh_min", low},
            {"thresh_max", high}, {"int_mode", reflects ? "Reflect" : "wrap"}};
  }

  Array operator()(const Array& slice) const {
    const int radii =
        static_cast<int>(std::min({cx + 1, cy + 1, slice.shape().columns - cx, slice.shape().angles - cy}));
    const int rays = rounded(2 * M_PI * radii);
    const auto zone = [&](int r) { return r < radii / 3 ? 1 : r < 2 * radii / 3 ? 2 : 3; };
    const auto polar = [&](int t, int r) {
      if (r < 0) t += t < rays / 2 ? rays / 2 : -(rays / 2);
      r = std::abs(r);
      const double angle = M_PI * (2 * t + 1) / rays;
      return r >= radii
                 ? 0
                 : std::clamp(slice(rounded(cy + r * std::sin(angle)), 0, rounded(cx + r * std::cos(angle))),
                              low, high);
    };
    std::vector<double> differences;
    for (int cell = 0; cell < rays * radii; ++cell) {
      const int r = cell % radii;
      const int half = zone(r) * (2 * rwidth + 1) / 3;
      std::vector<double> window;
      for (int offset = -half; offset <= half; ++offset) window.push_back(polar(cell / radii, r + offset));
      const double own = window[half];
      std::nth_element(window.begin(), window.begin() + half, window.end());
      differences.push_back(std::abs(own - window[half]) > thresh ? 0 : own - window[half]);
    }
    const auto ring = [&](int t, int r) {
      const int first = reflects && t >= rays / 2 ? rays / 2 : 0;
      const int last = reflects && t < rays / 2 ? rays / 2 - 1 : rays - 1;
      if (t != first && differences[t * radii + r] == 0) return 0.0;
      const int half = zone(r) * (rays * theta_min / 360) / 3;
      double sum = 0;
      for (int u = t - half; u <= t + half; ++u) {
        const int ray = !reflects   ? (u + rays) % rays
                        : u < first ? 2 * first - u
                        : u > last  ? 2 * last - u
                                    : u;
        sum += differences.at(ray * radii + r);
      }
      return sum / (2 * half + 1);
    };
    return Array(slice.shape(), DType::f32, [&](std::size_t y, std::size_t, std::size_t x) {
      const int r = rounded(std::hypot(x - cx, y - cy));
      const double angle = std::atan2(y - cy, x - cx - M_PI / rays);
      const int t = rounded(rays * (angle < 0 ? angle + 2 * M_PI : angle) / (2 * M_PI));
      return slice(y, 0, x) - (r >= radii || t == rays ? 0 : ring(t, r));
    });
  }
};

TEST(RemoveRing, MatchesPlainLoops) {
  const Array slice = Array::random({39, 1, 42}, DType::f32, -1, 1, 5);
  // An odd number of rays; a window longer than the rays; and one that is nearly all zeros.
  for (const PlainRingFilter& filter : {PlainRingFilter{20.31, 18.6, 2, 30, false},
                                        {21, 17, 1, 100, true, 0.5, -0.75, 0.5},
                                        {9.23, 30.1, 6, 179, false},
                                        {4.1, 7, 40, 0, true}}) {
    const Array expected = filter(slice);
    EXPECT_GT(largest_difference(expected, slice), 0.1);
    on_every_isa([&] {
      EXPECT_LT(largest_difference(run_method(remove_ring, filter.arguments(), slice).output, expected), 1e-6)
          << filter.cx;
    });
  }
}

TEST(RemoveRing, TakesARingAwayAndLeavesAGrainBesideIt) {
  const auto phantom = [](double ring) {
    Array slice({96, 1, 96}, DType::f32, [=](std::size_t y, std::size_t, std::size_t x) {
      const double radius = std::hypot(x - 47.5, y - 47.5);
      return (radius < 44 ? 1 : 0) + (std::hypot(x - 60.0, y - 50.0) < 3 ? 2 : 0) +
             ring * std::exp(-std::pow((radius - 24) / 1.5, 2));
    });
    slice.volume.is_reconstructed = true;
    return slice;
  };
  const MethodOutcome outcome = run_method(remove_ring, {{"rwidth", 5}, {"thresh", 0.5}}, phantom(0.2));
  EXPECT_LT(relative_error(outcome.output, phantom(0)), relative_error(phantom(0.2), phantom(0)) / 3);
  EXPECT_THAT(outcome.warnings, ::testing::IsEmpty());
}

TEST(RemoveRing, ObjectsFromTheWidthOnThatErasesAPlainSlice) {
  Array plain({40, 1, 40}, DType::f32, [](std::size_t, std::size_t, std::size_t) { return 1.0; });
  plain.volume.is_reconstructed = true;
  const MethodOutcome kept = run_method(remove_ring, {{"rwidth", 18}}, plain);
  EXPECT_EQ(largest_difference(kept.output, plain), 0);
  EXPECT_EQ(kept.objection, "");
  const MethodOutcome erased = run_method(remove_ring, {{"rwidth", 19}}, plain);
  EXPECT_NEAR(largest_difference(erased.output, plain), 1, 1e-6);
  EXPECT_THAT(erased.objection, ::testing::HasSubstr("'rwidth' is 19"));
}

TEST(RemoveRing, SpeaksUpAboutSlips) {
  const Array sinogram = Array::random({9, 1, 9}, DType::f32, 0, 1, 1);
  EXPECT_THAT(run_method(remove_ring, {}, sinogram).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("reconstructed slices")));
  EXPECT_THAT(error_of([&] {
                run_method(remove_ring, {{"center_y", 8.5}}, sinogram);
              }),
              ::testing::HasSubstr("outside the slice"));
  EXPECT_THAT(error_of([&] {
                run_method(remove_ring, {{"thresh_min", 400}}, sinogram);
              }),
              ::testing::HasSubstr("above 'thresh_max'"));
}

}  // namespace
}  // namespace sinoflow::testing::rings
