#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/write.hpp"
#include "runtime/plan/planner.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/support/array_scan.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/pipeline_text.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing::geometry {
namespace {

using ::testing::HasSubstr;
using Samples = std::vector<double>;
using Matrix = std::vector<Samples>;

/// Gauss's elimination, for rows that end with their right-hand side.
Samples solve(Matrix rows) {
  const std::size_t count = rows.size();
  for (std::size_t pivot = 0; pivot < count; ++pivot) {
    for (std::size_t row = pivot; row < count; ++row) {
      if (std::abs(rows[row][pivot]) > std::abs(rows[pivot][pivot])) std::swap(rows[row], rows[pivot]);
    }
    for (std::size_t row = 0; row < count; ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = 0; column <= count; ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  Samples solution;
  for (std::size_t row = 0; row < count; ++row) solution.push_back(rows[row][count] / rows[row][row]);
  return solution;
}

// ---- data_resampler

const MethodName resampler{"httomolibgpu.misc.morph", "data_resampler"};

using Curve = std::function<double(double)>;

/// A polynomial, and a truncated power for each knot.
Curve not_a_knot_spline(const Samples& samples, std::size_t degree) {
  const auto basis = [degree](std::size_t index, double t) {
    if (index <= degree) return std::pow(t, index);
    const std::size_t knot = index - degree + degree / 2;
    return std::pow(std::max(0.0, t - static_cast<double>(knot)), degree);
  };
  Matrix rows(samples.size());
  for (std::size_t x = 0; x < samples.size(); ++x) {
    for (std::size_t index = 0; index < samples.size(); ++index) rows[x].push_back(basis(index, x));
    rows[x].push_back(samples[x]);
  }
  return [basis, factors = solve(rows)](double t) {
    double sum = 0;
    for (std::size_t index = 0; index < factors.size(); ++index) sum += factors[index] * basis(index, t);
    return sum;
  };
}

Curve monotone_cubic(const Samples& y) {
  const auto slope = [y](std::size_t x) {
    const bool is_end = x == 0 || x + 1 == y.size();
    const double a = x + 1 < y.size() ? y[x + 1] - y[x] : y[x] - y[x - 1];
    const double b = x == 0 ? y[2] - y[1] : is_end ? y[x - 1] - y[x - 2] : y[x] - y[x - 1];
    if (!is_end) return a * b > 0 ? 2 / (1 / a + 1 / b) : 0;
    const double guess = (3 * a - b) / 2;
    return guess * a <= 0 ? 0 : a * b < 0 && std::abs(guess) > 3 * std::abs(a) ? 3 * a : guess;
  };
  return [y, slope](double t) {
    const std::size_t x = std::min(static_cast<std::size_t>(t), y.size() - 2);
    const double f = t - x;
    const double rise = y[x + 1] - y[x];
    return y[x] + f * (slope(x) + f * (3 * rise - 2 * slope(x) - slope(x + 1) +
                                       f * (slope(x) + slope(x + 1) - 2 * rise)));
  };
}

Samples resampled(const Samples& samples, std::size_t m, const std::string& interpolation) {
  const Curve nearest_sample = [&](double t) {
    return samples[static_cast<std::size_t>(t - std::floor(t) > 0.5 ? t + 1 : t)];
  };
  const Curve curve = interpolation == "nearest" ? nearest_sample
                      : interpolation == "pchip"
                          ? monotone_cubic(samples)
                          : not_a_knot_spline(samples, interpolation == "cubic"     ? 3
                                                       : interpolation == "quintic" ? 5
                                                                                    : 1);
  Samples result;
  for (std::size_t k = 0; k < m; ++k) {
    const double t = static_cast<double>(k * samples.size() * (m - 1)) / static_cast<double>(m * m);
    result.push_back(t > static_cast<double>(samples.size() - 1) ? 0 : curve(t));
  }
  return result;
}

/// Resamples each row, and transposes.
Matrix turned(const Matrix& image, std::size_t m, const std::string& interpolation) {
  Matrix result(m);
  for (const Samples& row : image) {
    const Samples line = resampled(row, m, interpolation);
    for (std::size_t k = 0; k < m; ++k) result[k].push_back(line[k]);
  }
  return result;
}

TEST(DataResampler, MatchesEachInterpolantAsTheTextbookDefinesIt) {
  // The shortest quintic, whose two ends overlap; and outputs past the last sample.
  const Array input = Array::random({6, 1, 17}, DType::f32, -1, 1, 3);
  Matrix image(6);
  for (std::size_t y = 0; y < 6; ++y) {
    for (std::size_t x = 0; x < 17; ++x) image[y].push_back(input(y, 0, x));
  }
  for (const char* interpolation : {"nearest", "linear", "slinear", "cubic", "quintic", "pchip"}) {
    const Matrix result = turned(turned(image, 19, interpolation), 21, interpolation);
    const Array expected({21, 1, 19}, DType::f32, [&](auto y, auto, auto x) { return result[y][x]; });
    ASSERT_EQ(expected(20, 0, 3), 0);
    const Arguments arguments{
        {"newshape", Value::List{21, 19}}, {"axis", 1}, {"interpolation", interpolation}};
    on_every_isa([&] {
      EXPECT_LT(largest_difference(run_method(resampler, arguments, input).output, expected), 2e-5)
          << interpolation;
    });
  }
}

TEST(DataResampler, SplinesKeepPolynomialsOfTheirDegreeRightUpToTheEnds) {
  for (const auto& [interpolation, degree] : {std::pair{"cubic", 3}, {"quintic", 5}}) {
    const auto surface = [power = degree](double y, double x) {
      return std::pow(y / 2 - 1, power) + std::pow(x / 35 - 1, power);
    };
    const Array input({2, degree + 1U, 70}, DType::f32, [&](auto, auto y, auto x) { return surface(y, x); });
    const Array expected({2, 3, 90}, DType::f32, [&](auto, auto y, auto x) {
      return surface(y * input.shape().rows * 2 / 9.0, x * 70 * 89 / 8100.0);
    });
    const Arguments arguments{{"newshape", Value::List{3, 90}}, {"interpolation", interpolation}};
    EXPECT_LT(largest_difference(run_method(resampler, arguments, input).output, expected), 1e-5);
  }
}

TEST(DataResampler, NearestTakesTheLowerSampleOnATie) {
  const Array input({1, 1, 6}, DType::u16, [](auto, auto, auto x) { return 10 + x; });
  const Arguments arguments{{"newshape", Value::List{1, 2}}, {"interpolation", "nearest"}};
  EXPECT_EQ(run_method(resampler, arguments, input).output(0, 0, 1), 11);  // At 1.5.
}

TEST(DataResampler, RefusesWhatItCannotDo) {
  const auto refusal = [](const Arguments& arguments) {
    return error_of([&] { run_method(resampler, arguments, Array::random({2, 5, 9}, DType::f32, 0, 1, 1)); });
  };
  EXPECT_THAT(refusal({{"newshape", Value::List{4, 4, 4}}}), HasSubstr("two lengths"));
  EXPECT_THAT(refusal({{"newshape", Value::List{4, 4}}, {"axis", 2}}), HasSubstr("Use two steps"));
  EXPECT_THAT(refusal({{"newshape", Value::List{4, 4}}, {"interpolation", "quintic"}}),
              HasSubstr("at least 6 x 6"));
}

// ---- distortion_correction_proj_discorpy

const MethodName distortion{"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"};

double b_spline(int order, double t) {
  if (order == 0) return t >= -0.5 && t < 0.5 ? 1 : 0;
  const double half = (order + 1) / 2.0;
  if (std::abs(t) >= half) return 0;
  return ((half + t) * b_spline(order - 1, t + 0.5) + (half - t) * b_spline(order - 1, t - 0.5)) / order;
}

/// The spline through a single 1 among endless zeros, from the reciprocal of the B-spline's spectrum.
Curve cardinal_spline(int order) {
  constexpr int period = 64;
  Samples coefficients(period / 2);
  for (int bin = 0; bin < period; ++bin) {
    const double frequency = 2 * M_PI * bin / period;
    double spectrum = 0;
    for (int x = -2; x <= 2; ++x) spectrum += b_spline(order, x) * std::cos(frequency * x);
    for (int x = 0; x < period / 2; ++x) coefficients[x] += std::cos(frequency * x) / spectrum / period;
  }
  return [order, coefficients](double t) {
    double sum = 0;
    for (int x = static_cast<int>(t) - 3; x <= static_cast<int>(t) + 3; ++x)
      sum += coefficients.at(std::abs(x)) * b_spline(order, t - x);
    return sum;
  };
}

/// The index of the sample at `x`, folded back one step at a time; or -1 for a zero.
int folded(int x, int length, const std::string& mode) {
  if (x >= 0 && x < length) return x;
  if (mode == "grid-constant") return -1;
  if (mode == "nearest") return x < 0 ? 0 : length - 1;
  if (mode == "grid-wrap") return folded(x < 0 ? x + length : x - length, length, mode);
  const int repeats_end = mode == "reflect" || mode == "grid-mirror" ? 1 : 0;
  return folded(x < 0 ? -x - repeats_end : 2 * length - 2 + repeats_end - x, length, mode);
}

Samples sample_weights(const Curve& cardinal, double place, int length, const std::string& mode) {
  place = std::clamp(place, 0.0, length - 1.0);
  Samples weights(length);
  for (int x = static_cast<int>(place) - 16; x <= static_cast<int>(place) + 16; ++x) {
    if (const int index = folded(x, length, mode); index >= 0) weights[index] += cardinal(place - x);
  }
  return weights;
}

const Arguments lens{{"xcenter", 8.3}, {"ycenter", 2.4}, {"list_fact", Value::List{0.83, 0.004, 0.002}}};

Arguments lens_with(Arguments more) {
  more.insert(lens.begin(), lens.end());
  return more;
}

TEST(Distortion, ReadsTheSplineOfEachOrderAndExtension) {
  const Array input = Array::random({1, 5, 19}, DType::f32, 0, 1, 2);
  const std::pair<int, const char*> settings[] = {
      {0, "constant"}, {1, "grid-constant"}, {2, "wrap"},        {2, "grid-wrap"}, {3, "constant"},
      {3, "reflect"},  {3, "grid-constant"}, {4, "grid-mirror"}, {5, "nearest"},   {5, "mirror"}};
  for (const auto& setting : settings) {
    const std::string mode = setting.second;
    const Curve cardinal = cardinal_spline(setting.first);
    const Array expected(input.shape(), DType::f32, [&](auto, auto y, auto x) {
      const double radius = std::hypot(x - 8.3, y - 2.4);
      const double stretch = 0.83 + 0.004 * radius + 0.002 * radius * radius;
      const Samples across = sample_weights(cardinal, 8.3 + stretch * (x - 8.3), 19, mode);
      const Samples down = sample_weights(cardinal, 2.4 + stretch * (y - 2.4), 5, mode);
      double sum = 0;
      for (std::size_t index = 0; index < 5 * 19; ++index)
        sum += input(0, index / 19, index % 19) * down[index / 19] * across[index % 19];
      return sum;
    });
    on_every_isa([&] {
      const Array output =
          run_method(distortion, lens_with({{"order", setting.first}, {"mode", mode}}), input).output;
      EXPECT_LT(largest_difference(output, expected), 1e-5) << setting.first << " " << mode;
    });
  }
}

TEST(Distortion, RoundsAndClipsCounts) {
  const Array steps({1, 18, 35}, DType::u16,
                    [](auto, auto y, auto x) { return (x / 3 + y / 4) % 2 * 65535; });
  on_every_isa([&] {
    const Array exact = run_method(distortion, lens, steps.as(DType::f32)).output;
    const Array expected(steps.shape(), DType::u16, [&](auto... index) {
      return std::clamp(std::nearbyint(exact(index...)), 0.0, 65535.0);
    });
    EXPECT_GT(largest_difference(exact, expected), 1000);
    EXPECT_TRUE(same_bits(run_method(distortion, lens, steps).output, expected));
  });
}

TEST(Distortion, CountsItsCentreOnTheFullDetector) {
  const Array whole = Array::random({1, 9, 20}, DType::f32, 0, 1, 4);
  Array previewed = whole;
  previewed.volume.origin = {.row = 100, .column = 30};
  EXPECT_TRUE(
      same_bits(run_method(distortion, lens_with({{"xcenter", 38.25}, {"ycenter", 102.5}}), previewed).output,
                run_method(distortion, lens_with({{"xcenter", 8.25}, {"ycenter", 2.5}}), whole).output));
}

std::string distortion_step(const std::string& parameters) {
  return step_text(distortion.module + "." + distortion.method, parameters, saved);
}

/// The run folder's copy of a pipeline that names a file with these contents, which is then gone.
std::string copy_with_file(const std::string& contents) {
  const TemporaryFolder folder;
  const std::string path = folder.write("lens.txt", contents).string();
  return pipeline_to_yaml(make_pipeline({distortion_step("xcenter: 1, metadata_path: '" + path + "'")}));
}

TEST(DistortionFile, IsReplacedByItsNumbers) {
  const std::string expected = pipeline_to_yaml(
      make_pipeline({distortion_step("xcenter: 41.5, ycenter: -3.0, list_fact: [1.0, -2.4e-15]")}));
  EXPECT_EQ(pipeline_to_yaml(parse_pipeline(expected, "copy.yaml", Registry::global())), expected);
  for (const char* contents :
       {"xcenter : 41.5\nycenter : -3\nfactor0 : 1\nfactor1 : -2.4e-15\n",
        "\xEF\xBB\xBF# Lens 2\r\nx=41.5\r\n\r\ny\t-3 \r\n+1.0 # of 2\r\nc 1 -2.4E-15"}) {
    EXPECT_EQ(copy_with_file(contents), expected);
  }
}

TEST(DistortionFile, IsRefusedWithTheLineAtFault) {
  const std::pair<const char*, const char*> faults[] = {
      {"xcenter : 4\nycenter : 1,5\nfactor0 : 1\n", "line 2 does not end with one plain number"},
      {"xcenter : 1 280.5\nycenter : 1\nfactor0 : 1\n", "line 1 does not end"},
      {"xcenter : 4\nycenter : 1\nfactor0 : nan\n", "line 3 does not end"},
      {"xcenter : 4\nycenter : 1\n\nfactor1 : 1e-5\n", "line 4 gives factor1 where factor0 is due"},
      {"ycenter : 4\nxcenter : 1\nfactor0 : 1\n", "line 1 gives ycenter where xcenter is due"},
      {"4\n1\n", "holds 2 numbers"},
      {"\x89HDF\x01\x02", "not a text file"}};
  for (const auto& fault : faults)
    EXPECT_THAT(error_of([&] { copy_with_file(fault.first); }), HasSubstr(fault.second));
  EXPECT_THAT(error_of([] { make_pipeline({distortion_step("metadata_path: absent.txt")}); }),
              HasSubstr("No such file"));
  EXPECT_THAT(error_of([] { make_pipeline({distortion_step("xcenter: 1, ycenter: 2")}); }),
              HasSubstr("'list_fact' has no value"));
}

TEST(Distortion, WarnsOnlyInFrontOfTheFlatField) {
  const ArrayScan scan(Array::random({4, 5, 9}, DType::u16, 100, 200, 1));
  const std::string correction = distortion_step("xcenter: 4, ycenter: 2, list_fact: [1.1]");
  const std::string flat_field =
      step_text("httomolibgpu.prep.normalize.dark_flat_field_correction", "", saved);
  const Pipeline before = make_pipeline({correction, flat_field});
  const Pipeline after = make_pipeline({flat_field, correction});
  EXPECT_THAT(make_plan(before, scan.layout(), {}).warnings,
              ::testing::ElementsAre(HasSubstr("not of the dark and the flat")));
  EXPECT_THAT(make_plan(after, scan.layout(), {}).warnings, ::testing::IsEmpty());
}

// ---- pad, downsample, upsample and circ_mask

Array slices_of_counts() {
  Array slices = Array::random({9, 10, 37}, DType::u16, 0, 1000, 6);
  slices.volume.is_reconstructed = true;
  return slices;
}

/// `input` with `length` values along `axis`: `value(index, line)`, where `line(i)` is the input's value i.
template <class Function>
Array along_axis(const Array& input, int axis, std::size_t length, DType dtype, Function value) {
  Shape shape = input.shape();
  (axis == 0 ? shape.angles : axis == 1 ? shape.rows : shape.columns) = length;
  return Array(shape, dtype, [&](std::size_t a, std::size_t y, std::size_t x) {
    const auto line = [&](std::size_t i) {
      return input(axis == 0 ? i : a, axis == 1 ? i : y, axis == 2 ? i : x);
    };
    return value(axis == 0 ? a : axis == 1 ? y : x, line);
  });
}

constexpr std::pair<int, std::size_t> axes_and_lengths[] = {{0, 9}, {1, 10}, {2, 37}};

Array morph(const char* method, const Arguments& arguments, const Array& input) {
  return run_method({"tomopy.misc.morph", method}, arguments, input, {.batch = 4, .workers = 2}).output;
}

TEST(Pad, AddsAConstantOrTheEdgeOnAnyAxisAndKeepsTheType) {
  const Array input = slices_of_counts();
  for (const auto& choice : axes_and_lengths) {
    const int axis = choice.first;
    const std::size_t n = choice.second;
    EXPECT_TRUE(same_bits(morph("pad", {{"axis", axis}, {"npad", 3}, {"constant_values", 7}}, input),
                          along_axis(input, axis, n + 6, DType::u16, [&](std::size_t i, auto line) {
                            return i < 3 || i >= n + 3 ? 7 : line(i - 3);
                          })));
    const std::size_t added = n == 9 ? 2 : n == 10 ? 3 : 8;
    EXPECT_TRUE(same_bits(morph("pad", {{"axis", axis}, {"mode", "edge"}}, input),
                          along_axis(input, axis, n + 2 * added, DType::u16, [&](std::size_t i, auto line) {
                            return line(std::clamp(i, added, added + n - 1) - added);
                          })));
  }
}

TEST(DownsampleAndUpsample, AverageAndRepeatRunsOnAnyAxis) {
  const Array input = slices_of_counts();
  for (const auto& choice :
       {std::tuple{0, 9, 2}, {1, 10, 1}, {2, 37, 0}, {2, 37, 1}, {2, 37, 2}, {2, 37, 3}}) {
    const auto [axis, n, level] = choice;
    const std::size_t run = std::size_t{1} << level;
    const Arguments arguments{{"axis", axis}, {"level", level}};
    const Array means = along_axis(input, axis, n / run, DType::f32, [&](std::size_t i, auto line) {
      double sum = 0;
      for (std::size_t j = 0; j < run; ++j) sum += line(i * run + j);
      return sum / run;
    });
    const Array repeats =
        along_axis(input, axis, n * run, DType::f32, [&](std::size_t i, auto line) { return line(i / run); });
    on_every_isa([&] {
      EXPECT_TRUE(same_bits(morph("downsample", arguments, input), means));
      EXPECT_TRUE(same_bits(morph("upsample", arguments, input), repeats));
    });
  }
}

TEST(AxisResizers, RefuseWhatWouldSpoilTheData) {
  const auto refusal = [](const char* method, const Arguments& arguments) {
    return error_of([&] { morph(method, arguments, Array::random({4, 3, 7}, DType::u16, 0, 9, 1)); });
  };
  for (const char* method : {"pad", "downsample", "upsample"}) {
    EXPECT_THAT(refusal(method, {{"axis", "auto"}}), HasSubstr("another axis"));
    EXPECT_THAT(refusal(method, {{"axis", 0}}), HasSubstr("another axis"));
  }
  EXPECT_THAT(refusal("downsample", {{"axis", 2}, {"level", 3}}), HasSubstr("the axis has 7"));
  EXPECT_THAT(refusal("pad", {{"axis", 2}, {"constant_values", -1}}), HasSubstr("uint16, cannot hold"));
  EXPECT_THAT(refusal("pad", {{"axis", 2}, {"constant_values", 1}, {"mode", "edge"}}),
              HasSubstr("no meaning"));
}

TEST(CircMask, KeepsWhatIsStrictlyInsideTheCircle) {
  // Round axis 1, the offsets (3, 4) lie exactly on the circle of ratio 2/3.
  const Array input = Array::random({15, 6, 17}, DType::f32, 1, 2, 8);
  for (const int axis : {0, 1, 2}) {
    for (const double ratio : {0.0, 2.0 / 3, 1.0, 9.0}) {
      const Array expected(input.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
        const double distance = std::hypot(axis == 0 ? y - 2.5 : a - 7.0, axis == 2 ? y - 2.5 : x - 8.0);
        return distance < ratio * (axis == 1 ? 15 : 6) / 2 ? input(a, y, x) : -4;
      });
      const Arguments arguments{{"axis", axis}, {"ratio", ratio}, {"val", -4}};
      EXPECT_TRUE(same_bits(run_method({"tomopy.misc.corr", "circ_mask"}, arguments, input).output, expected))
          << axis << " " << ratio;
    }
  }
}

}  // namespace
}  // namespace sinoflow::testing::geometry
