// What holds for each reconstruction method.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "methods/recon/direct_backprojector.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using std::numbers::pi;
using ::testing::Contains;
using ::testing::HasSubstr;

struct Ellipse {
  double value, half_width, half_height, x, y, degrees;
};

/// In pixels from the axis, with y upwards.
class Phantom {
 public:
  Phantom(const std::vector<Ellipse>& ellipses, double scale) {
    for (const Ellipse& e : ellipses) {
      parts_.push_back({e.value, e.half_width * scale, e.half_height * scale, e.x * scale, e.y * scale,
                        std::cos(e.degrees * pi / 180), std::sin(e.degrees * pi / 180)});
    }
  }

  /// Exact line integrals over half a turn, each the mean over its pixel.
  Array sinogram(std::size_t angles, std::size_t columns, double centre) const {
    std::vector<double> sums(angles * columns);
    for (std::size_t a = 0; a < angles; ++a) {
      const double angle = pi * static_cast<double>(a) / static_cast<double>(angles);
      for (const Part& part : parts_) add_shadow(part, angle, centre, {&sums[a * columns], columns});
    }
    return {{angles, 1, columns}, DType::f32, [&](auto a, auto, auto column) {
              return sums[a * columns + column];
            }};
  }

  /// The means over 4 x 4 points of each voxel, row by row.
  std::vector<double> slice(int side, double axis) const {
    std::vector<double> means(static_cast<std::size_t>(side) * side);
    for (const Part& part : parts_) {
      for (int point = 0; point < 4 * side; ++point) {
        const auto [left, right] = chord(part, axis + 0.375 - point / 4.0);
        const int last = static_cast<int>(std::floor(4 * (right + axis + 0.375)));
        double* const row = &means[static_cast<std::size_t>(point / 4) * side];
        for (int n = static_cast<int>(std::ceil(4 * (left + axis + 0.375))); n <= last; ++n) {
          row[n / 4] += part.value / 16;
        }
      }
    }
    return means;
  }

 private:
  struct Part {
    double value, a, b, x, y, cosine, sine;
  };

  static void add_shadow(const Part& p, double angle, double centre, std::span<double> line) {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    const double reach =
        std::hypot(p.a * (cosine * p.cosine + sine * p.sine), p.b * (sine * p.cosine - cosine * p.sine));
    const double middle = centre + p.x * cosine + p.y * sine;
    const auto mass_before = [&](double position) {
      const double s = std::clamp((position - middle) / reach, -1.0, 1.0);
      return p.value * p.a * p.b * (s * std::sqrt(1 - s * s) + std::asin(s));
    };
    for (auto column = static_cast<int>(middle - reach); column < middle + reach + 0.5; ++column) {
      line[column] += mass_before(column + 0.5) - mass_before(column - 0.5);
    }
  }

  /// The ends of the part at height `y`, the wrong way round where it has none.
  static std::pair<double, double> chord(const Part& p, double y) {
    const double height = y - p.y;
    const double top_squared = std::pow(p.a * p.sine, 2) + std::pow(p.b * p.cosine, 2);
    if (height * height >= top_squared) return {1, 0};
    const double middle = p.x + height * p.cosine * p.sine * (p.a * p.a - p.b * p.b) / top_squared;
    const double half = p.a * p.b * std::sqrt(top_squared - height * height) / top_squared;
    return {middle - half, middle + half};
  }

  std::vector<Part> parts_;
};

/// With Toft's values.
const std::vector<Ellipse> shepp_logan{
    {1, 0.69, 0.92, 0, 0, 0},          {-0.8, 0.6624, 0.874, 0, -0.0184, 0},
    {-0.2, 0.11, 0.31, 0.22, 0, -18},  {-0.2, 0.16, 0.41, -0.22, 0, 18},
    {0.1, 0.21, 0.25, 0, 0.35, 0},     {0.1, 0.046, 0.046, 0, 0.1, 0},
    {0.1, 0.046, 0.046, 0, -0.1, 0},   {0.1, 0.046, 0.023, -0.08, -0.605, 0},
    {0.1, 0.023, 0.023, 0, -0.606, 0}, {0.1, 0.023, 0.046, 0.06, -0.605, 0}};

/// Of a slice of 512 over its gain against the truth, inside 0.9 of its radius.
struct Errors {
  double mean;
  double rms;
};

Errors errors_of(const Array& slice, double gain, const std::vector<double>& truth) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (int n = 0; n < 512 * 512; ++n) {
    const int i = n / 512;
    const int j = n % 512;
    if (std::hypot(i - 255.5, j - 255.5) > 0.9 * 256) continue;
    const double error = slice(i, 0, j) / gain - truth[n];
    count += 1;
    sum += error;
    squares += error * error;
  }
  return {sum / count, std::sqrt(squares / count)};
}

class SheppLogan : public ::testing::Test {
 protected:
  const Phantom phantom{shepp_logan, 240};
  const Array sinogram = phantom.sinogram(804, 512, 255.5);
};

TEST_F(SheppLogan, ComesOutOfTheFourierMethodWithItsTrueValues) {
  const Array slice = run_method(lprec3d, {{"center", 255.5}}, sinogram).output;
  const Errors errors = errors_of(slice, 8 / pi, phantom.slice(512, 256));
  EXPECT_LT(errors.rms, 0.0165);
  EXPECT_NEAR(errors.mean, 0, 0.0005);
}

// ToMoBAR's filter loses the mean of each padded line, which lowers the whole slice.
TEST_F(SheppLogan, ComesOutOfFbpWithTheOffsetOfTheOriginal) {
  const Array slice = run_method(fbp3d, {{"center", 255.5}, {"detector_pad", true}}, sinogram).output;
  const Errors errors = errors_of(slice, 1.882, phantom.slice(512, 255.5));
  EXPECT_NEAR(errors.rms, 0.029, 0.001);
  EXPECT_NEAR(errors.mean, -0.024, 0.001);
}

TEST_F(SheppLogan, ComesOutOfTheDirectBackprojectorWithItsTrueValuesGivenRamLaksKernel) {
  struct Silence : Outlet {
    void warn(const std::string& /*message*/) override {}
    void publish(const std::string& /*side_output*/, const Value& /*value*/) override {}
  } silence;
  const auto ram_lak = [](std::size_t bin) {
    double sum = 0.25;
    for (int d = 1; d < 512; d += 2)
      sum -= 2 * std::cos(pi * static_cast<double>(bin) * d / 512) / std::pow(pi * d, 2);
    return pi / 804 * sum;
  };
  DirectBackprojector backprojector(
      DirectRecipe{{sinogram.volume.angles, {.length = 1024}, {512, 512, 255.5, 255.5}, ram_lak, 255.5}});
  const Footprint footprint = backprojector.footprint(1);
  MemoryBudget budget(64_MiB);
  const Buffer tables(budget, "tables", footprint.tables);
  const Buffer scratch(budget, "scratch", footprint.scratch(1));
  Arena arena(tables.bytes());
  backprojector.start(arena);

  Workers workers(1);
  Context context(workers, footprint, scratch.bytes(), 1, silence);
  Array slice(Volume{.shape = {512, 1, 512}});
  backprojector.run(
      ConstBlock::at(sinogram.bytes.data(), sinogram.volume, Pattern::sinogram, {0, 1}).view<float>(),
      Block::at(slice.bytes.data(), slice.volume, Pattern::sinogram, {0, 1}).view<float>(), context);
  const Errors errors = errors_of(slice, 1, phantom.slice(512, 255.5));
  EXPECT_LT(errors.rms, 0.0165);
  EXPECT_NEAR(errors.mean, 0, 0.0005);
}

struct Subject {
  MethodName name;
  Arguments arguments;
  double gain;
  /// In a slice of 96.
  double axis_row, axis_column;

  MethodOutcome run(Arguments more, const Array& input, RigOptions options = {}) const {
    more.insert(arguments.begin(), arguments.end());
    return run_method(name, more, input, std::move(options));
  }
};

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
  return stream << subject.name.method;
}

class EachReconstruction : public ::testing::TestWithParam<Subject> {};

TEST_P(EachReconstruction, PutsADiscInItsPlaceWithItsGain) {
  const Subject& method = GetParam();
  const Array sinogram = Phantom({{1, 5, 5, 3, 7, 0}}, 1).sinogram(150, 96, 44.25);
  const Array slice = method.run({{"center", 44.25}}, sinogram).output;
  double mass = 0;
  double row_moment = 0;
  double column_moment = 0;
  double air = 0;
  for (int n = 0; n < 400; ++n) air += slice(55 + n / 20, 0, 35 + n % 20) / 400;
  for (int i = 30; i < 52; ++i) {
    for (int j = 40; j < 62; ++j) {
      const double value = slice(i, 0, j) - air;
      mass += value;
      row_moment += value * i;
      column_moment += value * j;
    }
  }
  EXPECT_NEAR(mass / (25 * pi), method.gain, 0.03 * method.gain);
  EXPECT_NEAR(row_moment / mass, method.axis_row - 7, 0.1);
  EXPECT_NEAR(column_moment / mass, method.axis_column + 3, 0.1);
}

TEST_P(EachReconstruction, GivesTheSameBitsInAnyBatchAtAwkwardAngles) {
  std::mt19937 random(11);
  for (int round = 0; round < 4; ++round) {
    const Array input = noise_at_awkward_angles({1 + random() % 90, 7, 1 + random() % 150}, round);
    on_every_isa([&] {
      const Array single = GetParam().run({}, input, {.batch = 1}).output;
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 2, .workers = 3}).output, single));
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 4}).output, single));
      EXPECT_TRUE(same_bits(GetParam().run({}, input, {.batch = 8}).output, single));
    });
  }
}

TEST_P(EachReconstruction, WarnsOfACentreOutsideTheDetectorHoweverFar) {
  const Array input = noise_at_awkward_angles({20, 1, 24}, 1);
  for (const double centre : {-1.0, 24.0, 135.0, -110.0, 3e9, -1e19, 1.7e308}) {
    const MethodOutcome outcome = GetParam().run({{"center", centre}}, input);
    EXPECT_THAT(outcome.warnings, Contains(HasSubstr("outside the detector")));
    EXPECT_EQ(largest_difference(outcome.output, outcome.output), 0) << "NaN at " << centre;
  }
  EXPECT_TRUE(GetParam().run({{"center", 23}}, input).warnings.empty());
}

TEST_P(EachReconstruction, WarnsOfAWrittenCentreBeforeAnyWork) {
  Arguments arguments = GetParam().arguments;
  arguments.emplace("center", 30);
  const Needs needs =
      make_method(GetParam().name, arguments)->plan(noise_at_awkward_angles({20, 1, 24}, 1).volume);
  EXPECT_THAT(needs.warnings, Contains(HasSubstr("outside the detector")));
}

TEST_P(EachReconstruction, RefusesAnglesThatDoNotFit) {
  Array input = noise_at_awkward_angles({5, 1, 8}, 2);
  input.volume.angles = std::vector<double>{0, 1, 2, 3, NAN};
  EXPECT_THAT(error_of([&] { GetParam().run({}, input); }), HasSubstr("angles are numbers"));
  input.volume.angles = std::vector<double>{0, 1, 2, 3};
  EXPECT_THAT(error_of([&] { GetParam().run({}, input); }), HasSubstr("the scan has 4 angles"));
}

INSTANTIATE_TEST_SUITE_P(Methods, EachReconstruction,
                         ::testing::Values(Subject{fbp3d, {}, 1.882, 47.5, 47.5},
                                           Subject{lprec3d, {}, 2.546, 48, 48},
                                           Subject{tomopy_recon, {{"algorithm", "gridrec"}}, 1.118, 47, 48}),
                         [](const auto& instance) { return instance.param.name.method; });

TEST(Reconstruction, TakesTheLogarithmFirstWhereAsked) {
  const Array transmission = Array::random({9, 3, 21}, DType::f32, 0.1, 1, 3);
  const Array integrals(transmission.shape(), DType::f32,
                        [&](auto... index) { return -std::log(transmission(index...)); });
  for (const MethodName& name : {fbp3d, lprec3d}) {
    const Array expected = run_method(name, {{"detector_pad", 4}}, integrals).output;
    on_every_isa([&] {
      const Array got = run_method(name, {{"detector_pad", 4}, {"neglog", true}}, transmission).output;
      EXPECT_LT(relative_error(got, expected), 1e-5);
    });
  }
}

}  // namespace
}  // namespace sinoflow::testing
