// The centre finders that correlate: find_center_pc and find_center_360.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <tuple>

#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const MethodName phase_finder{"httomolibgpu.recon.rotation", "find_center_pc"};
const MethodName overlap_finder{"httomolibgpu.recon.rotation", "find_center_360"};

double number_of(const MethodOutcome& outcome, const char* name) {
  return outcome.side_outputs.at(name).real();
}

/// Small spots that turn about the axis, `degrees` from the first projection to the last.
Array turning_spots(Shape shape, double axis, double reach, double degrees) {
  const Array spots = Array::random({24, 1, 3}, DType::f32, -1, 1, 9);
  const Array noise = Array::random(shape, DType::f32, 0, 0.01, 8);
  std::vector<double> angles(shape.angles);
  Array scan = noise;
  for (std::size_t angle = 0; angle < shape.angles; ++angle) {
    angles[angle] =
        degrees * std::numbers::pi / 180 * static_cast<double>(angle) / static_cast<double>(shape.angles - 1);
    for (std::size_t spot = 0; spot < spots.shape().angles; ++spot) {
      const double x = axis + reach * (spots(spot, 0, 0) * std::cos(angles[angle]) +
                                       spots(spot, 0, 1) * std::sin(angles[angle]));
      const double y = (1 + spots(spot, 0, 2)) * static_cast<double>(shape.rows - 1) / 2;
      for (std::size_t row = 0; row < shape.rows; ++row) {
        for (std::size_t column = 0; column < shape.columns; ++column) {
          const double distance = std::hypot(static_cast<double>(column) - x, static_cast<double>(row) - y);
          if (distance < 5)
            scan.set(angle, row, column, scan(angle, row, column) + 3e4 * std::exp(-distance * distance / 2));
        }
      }
    }
  }
  scan.volume.angles = angles;
  return scan;
}

/// The specification's sums, without a guess.
double plain_phase_centre(const Array& scan, double upsampling) {
  const auto height = static_cast<int>(scan.shape().rows);
  const auto width = static_cast<int>(scan.shape().columns);
  const auto wave = [&](int index, double y, double x) {
    const auto signed_bin = [](int bin, int length) { return bin < (length + 1) / 2 ? bin : bin - length; };
    return std::polar(1.0, 2 * std::numbers::pi *
                               (signed_bin(index / width, height) * y / height +
                                signed_bin(index % width, width) * x / width));
  };
  std::vector<std::complex<double>> power;
  for (int bin = 0; bin < height * width; ++bin) {
    std::complex<double> first;
    std::complex<double> last;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        first += scan(0, y, x) * wave(bin, -y, -x);
        last += scan(scan.shape().angles - 1, y, width - 1 - x) * wave(bin, -y, -x);
      }
    }
    power.push_back(first * std::conj(last) / std::abs(first * last));
  }
  double best = 0;
  double best_y = 0;
  double best_x = 0;
  const auto search = [&](double top, double left, int rows, int columns, double step) {
    best = 0;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        std::complex<double> sum;
        for (int bin = 0; bin < height * width; ++bin)
          sum += power[bin] * wave(bin, top + i * step, left + j * step);
        if (std::abs(sum) > best)
          std::tie(best, best_y, best_x) = std::tuple(std::abs(sum), top + i * step, left + j * step);
      }
    }
  };
  const int top = height / 2 - height + 1;
  const int left = width / 2 - width + 1;
  search(top, left, height, width, 1);
  const auto trials = static_cast<int>(std::ceil(1.5 * upsampling));
  const int before = trials / 2;
  if (upsampling > 1)
    search(best_y - before / upsampling, best_x - before / upsampling, trials, trials, 1 / upsampling);
  return (width - 1 + best_x) / 2;
}

// Unrelated noise leaves the answer to the details, such as the sign of the highest frequencies.
TEST(FindCenterPc, FollowsThePlainSumsForOddAndEvenSizes) {
  unsigned seed = 0;
  for (const Shape shape :
       {Shape{3, 2, 6}, Shape{2, 2, 7}, Shape{2, 4, 4}, Shape{2, 3, 22}, Shape{2, 19, 3}}) {
    for (const double upsampling : {1, 2, 16}) {
      const Array scan = Array::random(shape, DType::f32, 0, 1, ++seed);
      const double expected = plain_phase_centre(scan, upsampling);
      on_every_isa([&] {
        EXPECT_NEAR(number_of(run_method(phase_finder, {{"tol", 1 / upsampling}}, scan), "cor"), expected,
                    1e-9)
            << "seed " << seed;
      });
    }
  }
}

TEST(FindCenterPc, FindsTheAxisWithOrWithoutAGuess) {
  const Array scan = turning_spots({2, 21, 90}, 51.3, 20, 180);
  for (const Value& guess : {Value(), Value(40.5), Value(53.2)}) {
    const MethodOutcome outcome = run_method(phase_finder, {{"tol", 0.02}, {"rotc_guess", guess}}, scan);
    EXPECT_NEAR(number_of(outcome, "cor"), 51.3, 0.1) << guess.to_yaml();
    EXPECT_EQ(outcome.objection, "");
  }
  EXPECT_THAT(error_of([&] { run_method(phase_finder, {{"rotc_guess", 90}}, scan); }), HasSubstr("0 to 89"));
}

TEST(FindCenterPc, RefusesAProjectionThatShowsNoColumnApart) {
  for (const std::size_t blank : {0, 2}) {
    for (const double level : {0.0, 7.0, double{NAN}}) {
      Array scan = turning_spots({3, 4, 16}, 8, 4, 180);
      for (std::size_t row = 0; row < 4; ++row) {
        for (std::size_t column = 0; column < 16; ++column)
          scan.set(blank, row, column, level * static_cast<double>(row));
      }
      EXPECT_THAT(error_of([&] { run_method(phase_finder, {}, scan); }),
                  HasSubstr("projection " + std::to_string(blank) + " is blank"));
    }
  }
}

TEST(FindCenterPc, AsksForTwoProjectionsAndObjectsWhereTheyAreNotOpposite) {
  MethodRig rig(phase_finder, {}, turning_spots({9, 1, 8}, 4, 2, 360));
  EXPECT_THAT(rig.needs().sample, ::testing::Optional(::testing::FieldsAre(
                                      Pattern::projection, ElementsAre(Range{0, 1}, Range{8, 9}))));
  EXPECT_THAT(rig.run().objection, HasSubstr("differ by 360.0"));
}

double plain_mismatch(const std::vector<double>& a, const std::vector<double>& b) {
  const auto count = static_cast<double>(a.size());
  const double mean_a = std::accumulate(a.begin(), a.end(), 0.0) / count;
  const double mean_b = std::accumulate(b.begin(), b.end(), 0.0) / count;
  double aa = 0;
  double bb = 0;
  double ab = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    aa += (a[i] - mean_a) * (a[i] - mean_a);
    bb += (b[i] - mean_b) * (b[i] - mean_b);
    ab += (a[i] - mean_a) * (b[i] - mean_b);
  }
  return 1 - ab / std::sqrt(aa * bb);
}

/// Of a sinogram that is not blurred. With `is_thorough`, for `norm` and `use_overlap`.
double plain_overlap_position(const Array& scan, std::size_t strip, bool is_right, bool is_thorough) {
  const Shape shape = scan.shape();
  const std::size_t half = shape.angles / 2 + 1;
  std::vector<double> m;
  for (std::size_t i = 0; i < shape.columns - strip; ++i) {
    std::vector<double> p;
    std::vector<double> q;
    std::vector<double> c;
    for (std::size_t angle = 0; angle < half; ++angle) {
      const auto mirrored = [&](std::size_t j) {
        return scan(shape.angles - half + angle, 0, (is_right ? shape.columns : strip) - 1 - j);
      };
      double found = 0;
      double wanted = 0;
      for (std::size_t j = 0; j < strip; ++j) {
        found += std::abs(scan(angle, 0, i + j));
        wanted += std::abs(mirrored(j));
      }
      for (std::size_t j = 0; j < strip; ++j) {
        const double t = static_cast<double>(is_right ? j : strip - 1 - j) / static_cast<double>(strip - 1);
        p.push_back(scan(angle, 0, i + j) * (is_thorough ? wanted / found : 1));
        q.push_back(mirrored(j));
        c.push_back((1 - t) * p.back() + t * q.back());
      }
    }
    m.push_back(plain_mismatch(p, q) + (is_thorough ? plain_mismatch(p, c) + plain_mismatch(q, c) : 0));
  }
  const auto i = std::clamp<std::size_t>(std::ranges::min_element(m) - m.begin(), 2, m.size() - 3);
  const double vertex = (m[i - 1] - m[i + 1]) / (2 * (m[i - 1] - 2 * m[i] + m[i + 1]));
  return static_cast<double>(strip) / 2 + static_cast<double>(i) + (std::abs(vertex) > 1 ? 0 : vertex);
}

TEST(FindCenter360, FollowsThePlainCorrelations) {
  const Array scan = Array::random({11, 1, 45}, DType::f32, -1, 3, 6);
  for (const auto& [window, strip] : {std::pair(1, 6), std::pair(9, 8), std::pair(100, 20)}) {
    for (const int side : {0, 1}) {
      for (const bool is_thorough : {false, true}) {
        const double expected = plain_overlap_position(scan, strip, side == 1, is_thorough);
        const Arguments arguments{{"win_width", window},
                                  {"side", side},
                                  {"denoise", false},
                                  {"norm", is_thorough},
                                  {"use_overlap", is_thorough}};
        on_every_isa([&] {
          EXPECT_NEAR(number_of(run_method(overlap_finder, arguments, scan), "overlap_position"), expected,
                      1e-8);
        });
      }
    }
  }
}

TEST(FindCenter360, FindsTheSideAndTheOverlap) {
  for (const double axis : {11.3, 50.6}) {
    const bool is_right = axis > 32;
    const MethodOutcome outcome = run_method(overlap_finder, {}, turning_spots({61, 1, 64}, axis, 40, 360));
    EXPECT_EQ(outcome.side_outputs.at("side"), Value(is_right ? "right" : "left"));
    EXPECT_NEAR(number_of(outcome, "overlap"), 2 * (is_right ? 63 - axis : axis) + 1, 0.15);
    EXPECT_EQ(number_of(outcome, "cor"), 64);
    EXPECT_EQ(outcome.objection, "");
  }
}

TEST(FindCenter360, PassesOverFlatWindowsButRefusesAFlatEdge) {
  Array scan = turning_spots({31, 1, 64}, 11.5, 20, 360);
  const Arguments left{{"side", "left"}};
  const double expected = number_of(run_method(overlap_finder, left, scan), "overlap");
  for (std::size_t angle = 0; angle < 31; ++angle) {
    for (std::size_t column = 40; column < 64; ++column) scan.set(angle, 0, column, 0.1);
  }
  EXPECT_EQ(number_of(run_method(overlap_finder, left, scan), "overlap"), expected);
  EXPECT_THAT(error_of([&] { run_method(overlap_finder, {}, scan); }), HasSubstr("the right edge"));
}

}  // namespace
}  // namespace sinoflow::testing
