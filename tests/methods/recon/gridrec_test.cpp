#include <cmath>
#include <numbers>

#include "kernels/projectors/ramp_filters.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The ramp times the window.
using Filter = std::function<double(double frequency)>;

double shepp(double v) { return std::sin(pi * v) / pi; }

double brightening(int period, double u) {
  const auto psi = [](double s) { return std::cyl_bessel_i(0, 6.7 * std::sqrt(1 - std::min(1.0, s * s))); };
  return psi(4 * pi * u / (7 * period)) / psi((u + 1) / ((period - 1) / 2.0));
}

PlainRecon plain_gridrec(Shape shape, double centre, int period, int rows, int columns,
                         const Filter& filter) {
  const double i0 = rows - 1 - std::ceil(rows / 2.0);
  const double j0 = std::ceil(columns / 2.0);
  const double gain = 1.118 * pi / static_cast<double>(shape.angles);
  return {.length = period,
          .repeats_edges = false,
          .response = [=](int k) { return k == 0 || 2 * k == period ? 0 : gain * filter(1.0 * k / period); },
          .centre = centre,
          .rows = rows,
          .columns = columns,
          .axis_row = i0,
          .axis_column = j0,
          .factor = [=](int i, int j) { return brightening(period, j - j0) * brightening(period, i0 - i); }};
}

MethodOutcome gridrec(Arguments arguments, const Array& input) {
  arguments.emplace("algorithm", "gridrec");
  return run_method(tomopy_recon, arguments, input);
}

void expect_as_plain(const Arguments& arguments, const Array& input, const PlainRecon& plain) {
  const Array expected = plain(input);
  on_every_isa([&] { EXPECT_LT(relative_error(gridrec(arguments, input).output, expected), 4e-3); });
}

TEST(Gridrec, FollowsItsFormulaWithTheDefaults) {
  for (const auto& [width, period] : {std::pair{5, 16}, {32, 32}, {41, 64}}) {
    const Array input = noise_at_awkward_angles({35, 3, static_cast<std::size_t>(width)}, width);
    expect_as_plain({}, input, plain_gridrec(input.shape(), width / 2.0, period, width, width, shepp));
  }
}

TEST(Gridrec, MakesSlicesOfAnyShape) {
  const Array input = noise_at_awkward_angles({9, 1, 70}, 1);
  for (const auto& [rows, columns] : {std::pair{1, 128}, {101, 18}, {2, 1}}) {
    expect_as_plain({{"center", 30.25}, {"num_gridx", rows}, {"num_gridy", columns}}, input,
                    plain_gridrec(input.shape(), 30.25, 128, rows, columns, shepp));
  }
}

TEST(Gridrec, HasEachWindow) {
  const Array input = noise_at_awkward_angles({6, 1, 20}, 2);
  const std::map<std::string, Filter> filters{
      {"none", [](double) { return 0.5; }},
      {"ramlak", [](double v) { return v; }},
      {"shepp", shepp},
      {"cosine", [](double v) { return v * std::cos(pi * v); }},
      {"hann", [](double v) { return v * std::pow(std::cos(pi * v / 0.4), 2); }},
      {"hamming", [](double v) { return v * (0.54 + 0.46 * std::cos(2 * pi * v / 0.4)); }},
      {"parzen", [](double v) { return v * std::pow(1 - v / 0.4, 3); }},
      {"butterworth", [](double v) { return v / (1 + std::pow(v / 0.4, 6)); }}};
  for (const auto& [name, filter] : filters) {
    SCOPED_TRACE(name);
    expect_as_plain({{"filter_name", name}, {"filter_par", Value::List{0.4, 3}}}, input,
                    plain_gridrec(input.shape(), 10, 32, 20, 20, filter));
  }
}

TEST(Gridrec, TakesACustomFilter) {
  const Array input = noise_at_awkward_angles({6, 1, 20}, 3);
  Value::List table;
  for (int k = 0; k < 16; ++k) table.emplace_back(k * k);
  expect_as_plain({{"filter_name", "custom"}, {"filter_par", table}}, input,
                  plain_gridrec(input.shape(), 10, 32, 20, 20, [](double v) { return 32 * v * 32 * v / 2; }));
  table.pop_back();
  EXPECT_THAT(error_of([&] {
                gridrec({{"filter_name", "custom"}, {"filter_par", table}}, input);
              }),
              HasSubstr("has 15 numbers, but the filter 'custom' needs 16"));
}

TEST(Gridrec, BrightensOutwardsAsTomopyDoes) {
  for (const auto& [radius, factor] : {std::pair{0.25, 1.04}, {0.5, 1.18}, {0.75, 1.59}, {0.9, 2.36}}) {
    EXPECT_NEAR(gridrec_brightening(4096, radius * 2048), factor, 0.02 * factor);
  }
}

TEST(Gridrec, TakesAnUnknownFilterForSheppAndSaysSo) {
  const Array input = noise_at_awkward_angles({6, 1, 20}, 4);
  const MethodOutcome outcome = gridrec({{"filter_name", "hanm"}}, input);
  EXPECT_TRUE(same_bits(outcome.output, gridrec({}, input).output));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("Did you mean 'hann'?")));
}

TEST(Gridrec, RefusesWhatItCannotHonourByName) {
  const Array input = noise_at_awkward_angles({6, 1, 20}, 5);
  const auto refusal = [&](const Arguments& arguments) {
    return error_of([&] { gridrec(arguments, input); });
  };
  EXPECT_THAT(refusal({{"algorithm", "art"}}), HasSubstr("'algorithm' is art"));
  EXPECT_THAT(refusal({{"num_iter", 3}}), HasSubstr("'num_iter'"));
  EXPECT_THAT(refusal({{"sinogram_order", true}}), HasSubstr("'sinogram_order'"));
  EXPECT_THAT(refusal({{"init_recon", 1}}), HasSubstr("'init_recon'"));
  EXPECT_THAT(refusal({{"num_gridy", 33}}), HasSubstr("'num_gridy' is 33"));
  EXPECT_THAT(refusal({{"filter_name", "custom2d"}}), HasSubstr("custom2d"));
  EXPECT_THAT(refusal({{"filter_name", "hann"}, {"filter_par", Value::List{0, 8}}}), HasSubstr("above 0"));
}

}  // namespace
}  // namespace sinoflow::testing
