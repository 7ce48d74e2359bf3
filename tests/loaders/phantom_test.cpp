#include "loaders/phantom/phantom.hpp"

#include <cmath>

#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

Loaded scan_of(const PhantomOptions& options) {
  const TemporaryFolder folder;
  write_phantom(folder / "phantom.nxs", options);
  EXPECT_EQ(names_in(folder.path()), std::vector<std::string>{"phantom.nxs"});
  return load(folder / "phantom.nxs");
}

double absorption(const Loaded& scan, std::size_t angle, std::size_t row, std::size_t column) {
  const std::size_t pixel = row * scan.projections.shape().columns + column;
  return -std::log((scan.projections(angle, row, column) - scan.dark[pixel]) /
                   (scan.flat[pixel] - scan.dark[pixel]));
}

TEST(Phantom, ItsProjectionsAreLineIntegralsOfItsAttenuation) {
  const PhantomOptions options{.shape = {6, 3, 48}, .axis_offset = 2.25, .defects = false, .noise = false};
  const Loaded scan = scan_of(options);
  EXPECT_THAT(scan.degrees(), ::testing::ElementsAre(0, 36, 72, 108, 144, 180));
  EXPECT_EQ(scan.warnings, "");
  constexpr int steps = 2000;
  constexpr double step = 48.0 / steps;
  for (std::size_t column = 1; column < 48; column += 3) {
    const std::size_t angle = column % 5;
    const std::size_t row = column % 2;
    const double across = static_cast<double>(column) - phantom_axis(options);
    const double cosine = std::cos(scan.projections.volume.angles[angle]);
    const double sine = std::sin(scan.projections.volume.angles[angle]);
    double integral = 0;
    for (int index = 0; index < steps; ++index) {
      const double along = index * step - 24;
      integral += step * phantom_attenuation(options, across * cosine + along * sine,
                                             along * cosine - across * sine, row);
    }
    EXPECT_NEAR(absorption(scan, angle, row, column), integral, 3e-3) << column;
  }
}

TEST(Phantom, TheSeedDecidesThePixelsAndCompressionDoesNot) {
  const Array plain = scan_of({.shape = {9, 5, 67}}).projections;
  EXPECT_TRUE(same_bits(scan_of({.shape = {9, 5, 67}, .compressed = true}).projections, plain));
  EXPECT_FALSE(same_bits(scan_of({.shape = {9, 5, 67}, .seed = 2}).projections, plain));
}

TEST(Phantom, DefectsAreAFewStripesAndZingers) {
  const Shape shape{200, 8, 128};
  const Array clean = scan_of({.shape = shape, .defects = false}).projections;
  const Array flawed = scan_of({.shape = shape}).projections;
  std::size_t zingers = 0;
  std::size_t stripes = 0;
  for (std::size_t column = 0; column < shape.columns; ++column) {
    stripes += flawed(0, 0, column) != clean(0, 0, column) ? 1 : 0;
    for (std::size_t line = 0; line < 1600; ++line)
      zingers += flawed(line / 8, line % 8, column) > 50000 ? 1 : 0;
  }
  EXPECT_TRUE(stripes >= 1 && stripes <= 6) << stripes;
  EXPECT_TRUE(zingers >= 1 && zingers <= 20) << zingers;
}

TEST(Phantom, WhatCannotBeMadeIsRefused) {
  EXPECT_THAT(error_of([] { scan_of({.shape = {0, 4, 4}}); }), says("0 projections"));
  EXPECT_THAT(error_of([] {
                scan_of({.shape = {4, 4, 40}, .axis_offset = -20});
              }),
              says("-20", "40 columns"));
}

}  // namespace
}  // namespace sinoflow::testing
