#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/padding_reference.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

const MethodName paganin{"httomolibgpu.prep.phase", "paganin_filter"};
const MethodName paganin_tomopy{"httomolib.prep.phase", "paganin_filter"};
const MethodName retrieve_phase{"tomopy.prep.phase", "retrieve_phase"};

/// The plain way: the whole padded image through a complex transform, in double precision.
struct PlainFilter {
  int rows;
  int columns;
  double strength;
  bool takes_logarithm = true;

  static double frequency(int bin, int length) {
    return length == 1 ? 0 : 2 * pi * (2.0 * ((bin + (length + 1) / 2) % length) / (length - 1) - 1);
  }

  void transform(std::vector<std::complex<double>>& image, int sign) const {
    auto* const data = reinterpret_cast<fftw_complex*>(image.data());
    fftw_plan plan = fftw_plan_dft_2d(rows, columns, data, data, sign, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
  }

  Array operator()(const Array& input) const {
    const auto height = static_cast<int>(input.shape().rows);
    const auto width = static_cast<int>(input.shape().columns);
    const int top = (rows - height) / 2;
    const int left = (columns - width) / 2;
    std::vector<double> response;
    for (int i = 0; i < rows * columns; ++i) {
      const double radius = std::hypot(frequency(i / columns, rows), frequency(i % columns, columns));
      response.push_back(1 / (1 + strength * radius * radius));
    }
    const double scale = 1 / (*std::max_element(response.begin(), response.end()) * rows * columns);

    std::vector<std::vector<std::complex<double>>> images(input.shape().angles);
    for (std::size_t angle = 0; angle < images.size(); ++angle) {
      auto& image = images[angle];
      for (int i = 0; i < rows * columns; ++i) {
        image.emplace_back(input(angle, std::clamp(i / columns - top, 0, height - 1),
                                 std::clamp(i % columns - left, 0, width - 1)));
      }
      transform(image, FFTW_FORWARD);
      for (int i = 0; i < rows * columns; ++i) image[i] *= response[i] * scale;
      transform(image, FFTW_BACKWARD);
    }
    return {input.shape(), DType::f32, [&](std::size_t angle, std::size_t row, std::size_t column) {
              const double value = images[angle][(row + top) * columns + column + left].real();
              return takes_logarithm ? -std::log(value) : value;
            }};
  }
};

void expect_filter(const MethodName& name, const Arguments& arguments, Shape shape,
                   const PlainFilter& plain) {
  const Array input = Array::random(shape, DType::f32, 0.1, 1, 11);
  const Array expected = plain(input);
  on_every_isa([&] {
    const Array output = run_method(name, arguments, input, {.batch = 2, .workers = 2}).output;
    EXPECT_LT(largest_difference(output, expected), 3e-6) << shape.rows << " x " << shape.columns;
  });
}

// A wavelength of 1e-4 micrometres, and weak enough for all frequencies to count.
Arguments weak_paganin(Arguments more = {}) {
  more.insert({{"energy", 12.3984193}, {"distance", 0.01}, {"pixel_size", 2}, {"ratio_delta_beta", 8}});
  return more;
}
constexpr double weak_strength = 1 / (2 * pi);

TEST(Paganin, PadsToThePowerOfTwoAboveEachSize) {
  expect_filter(paganin, weak_paganin(), {3, 32, 67}, {64, 128, weak_strength});
  expect_filter(paganin, weak_paganin(), {1, 69, 64}, {128, 128, weak_strength});
  expect_filter(paganin, weak_paganin(), {1, 1, 1}, {2, 2, weak_strength});
}

TEST(Paganin, PadsToAFastLengthOrOneShortOfIt) {
  const Arguments arguments = weak_paganin({{"calculate_padding_value_method", "next_fast_length"}});
  expect_filter(paganin, arguments, {2, 43, 74}, {45, 74, weak_strength});
  expect_filter(paganin, arguments, {2, 64, 96}, {64, 96, weak_strength});
  expect_filter(paganin, arguments, {2, 1, 47}, {1, 48, weak_strength});
}

TEST(Paganin, PadsByTheGivenColumnsAndRows) {
  const Arguments arguments =
      weak_paganin({{"calculate_padding_value_method", "use_pad_x_y"}, {"pad_x_y", Value::List{13, 2}}});
  for (const int rows : {2, 31, 33, 66}) {
    for (const int columns : {1, 33, 48}) {
      expect_filter(paganin, arguments, {1, std::size_t(rows), std::size_t(columns)},
                    {rows + 4, columns + 26, weak_strength});
    }
  }
}

TEST(Paganin, FiltersProjectionsOfManyBandsAndTiles) {
  const Arguments arguments = weak_paganin({{"calculate_padding_value_method", "next_fast_length"}});
  expect_filter(paganin, arguments, {2, 525, 20}, {525, 20, weak_strength});
  expect_filter(paganin, arguments, {2, 35, 500}, {35, 500, weak_strength});
}

TEST(Paganin, TakesTomopysUnits) {
  const Arguments arguments{{"energy", 12.3984193}, {"dist", 10}, {"pixel_size", 1e-4}, {"alpha", 0.5}};
  expect_filter(paganin_tomopy, arguments, {2, 9, 40}, {16, 64, 10 / (2 * pi)});
}

TEST(RetrievePhase, PadsByTheFringesAndTakesNoLogarithm) {
  Arguments arguments{{"energy", 12.3984193}, {"dist", 10}, {"pixel_size", 1e-4}, {"alpha", 0.01}};
  const double strength = 1000 / std::pow(4 * pi, 3);
  expect_filter(retrieve_phase, arguments, {2, 32, 33}, {64, 127, strength, false});  // A margin of 32.
  arguments["pad"] = false;
  expect_filter(retrieve_phase, arguments, {2, 32, 33}, {32, 33, strength, false});
}

TEST(Paganin, OfSavusLegacyHasAQuarterOfTheStrength) {
  expect_filter({"httomolibgpu.prep.phase", "paganin_filter_savu_legacy"}, weak_paganin(), {2, 9, 40},
                {16, 64, weak_strength / 4});
}

/// With 4 columns and 7 rows of padding, a ratio of 2, a strength of 10 pi and an increment of 0.02.
Array plain_savu(const Array& input, const std::string& pad_method) {
  const Shape shape = input.shape();
  const PlainFilter padded{static_cast<int>(shape.rows) + 14, static_cast<int>(shape.columns) + 8};
  const auto frequency = [](int bin, int length) {
    return ((bin < (length + 1) / 2 ? bin : bin - length) + 1.0 - length % 2) / length;
  };
  std::vector<std::complex<double>> image;
  for (int i = 0; i < padded.rows * padded.columns; ++i) {
    const long y = padded_from(i / padded.columns - 7, shape.rows, pad_method);
    const long x = padded_from(i % padded.columns - 4, shape.columns, pad_method);
    image.emplace_back(y < 0 || x < 0 || input(0, y, x) == 0 ? 1 : input(0, y, x));
  }
  padded.transform(image, FFTW_FORWARD);
  for (int i = 0; i < padded.rows * padded.columns; ++i) {
    const double radius =
        std::hypot(frequency(i / padded.columns, padded.rows), frequency(i % padded.columns, padded.columns));
    image[i] /= (1 + 10 * pi * radius * radius) * padded.rows * padded.columns;
  }
  padded.transform(image, FFTW_BACKWARD);
  return {shape, DType::f32, [&](std::size_t /*angle*/, std::size_t y, std::size_t x) {
            return -std::log(std::abs(image[(y + 7) * padded.columns + x + 4]) / std::sqrt(2) + 0.02);
          }};
}

TEST(Paganin, OfSavuKeepsTheMagnitudeWithEachPadding) {
  Arguments arguments{{"ratio", 2}, {"energy", 12.4}, {"distance", 0.2},  {"resolution", 2},
                      {"pad_x", 4}, {"pad_y", 7},     {"increment", 0.02}};
  for (const Shape shape : {Shape{1, 34, 36}, Shape{1, 5, 18}, Shape{1, 4, 3}}) {
    Array input = Array::random(shape, DType::f32, 0.1, 1, 12);
    input.set(0, 1, 0, 0);
    for (const char* pad_method : pad_methods) {
      arguments["pad_method"] = pad_method;
      const Array expected = plain_savu(input, pad_method);
      on_every_isa([&] {
        const Array output =
            run_method({"httomolibgpu.prep.phase", "paganin_filter_savu"}, arguments, input).output;
        EXPECT_LT(largest_difference(output, expected), 3e-6) << pad_method << ", rows: " << shape.rows;
      });
    }
  }
}

TEST(Paganin, NeedsLessScratchThanItsBatch) {
  const Volume volume{.shape = {1801, 2160, 2560}};
  const std::unique_ptr<Method> method = Registry::global().find(paganin)->make();
  EXPECT_EQ(method->plan(volume).effect, Effect::transforms_in_place);
  for (const std::size_t batch : {1, 16}) {
    EXPECT_LT(method->footprint(batch).scratch(4), batch * volume.slice_bytes(Pattern::projection));
  }
}

TEST(Paganin, RefusesPaddingThatIsMissingUnusedOrAbsurd) {
  const auto refusal = [](const MethodName& name, const Arguments& arguments) {
    return error_of([&] { run_method(name, arguments, Array::random({1, 4, 4}, DType::f32, 1, 2, 1)); });
  };
  EXPECT_THAT(refusal(paganin, {{"calculate_padding_value_method", "use_pad_x_y"}}),
              HasSubstr("two integers"));
  EXPECT_THAT(refusal(paganin, {{"pad_x_y", Value::List{1, 2}}}), HasSubstr("cannot go with"));
  EXPECT_THAT(refusal(paganin, {{"pixel_size", 1e-200}}), HasSubstr("units"));
  EXPECT_THAT(refusal(retrieve_phase, {{"pixel_size", 1e-9}}), HasSubstr("centimetres"));
}

}  // namespace
}  // namespace sinoflow::testing
