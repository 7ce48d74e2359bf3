#include <cmath>
#include <complex>
#include <numbers>

#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName our_paganin{"sinoflow.methods", "paganin_filter"};

/// A weak grating of one material: attenuation `mean + depth cos(2 pi f . r)`, symmetric about the detector's
/// edges. By the Jacobi-Anger expansion its wave is a sum of plane waves, which propagate exactly.
struct FresnelGrating {
  static constexpr double pixel_size = 2;
  static constexpr double distance = 0.05;
  static constexpr double energy = 25;
  static constexpr double ratio = 800;

  /// In cycles per pixel. One of them is 0.
  double down = 0;
  double across = 0;
  double mean = 0.3;
  double depth = 0.002;

  double phase_at(double row, double column) const {
    return 2 * std::numbers::pi * (down * (row + 0.5) + across * (column + 0.5));
  }
  double attenuation(double row, double column) const {
    return mean + depth * std::cos(phase_at(row, column));
  }

  /// The modified Bessel function of the first kind.
  static std::complex<double> bessel(int order, std::complex<double> z) {
    std::complex<double> sum;
    for (int k = 0; k < 12; ++k)
      sum += std::pow(z / 2.0, 2 * k + order) / (std::tgamma(k + 1) * std::tgamma(k + order + 1));
    return sum;
  }

  double intensity(double row, double column) const {
    const double wavelength = 1.239842e-9 / energy;
    const double frequency = std::hypot(down, across) / (1e-6 * pixel_size);
    const std::complex<double> exponent = -0.5 * depth * std::complex(1.0, ratio);
    std::complex<double> wave = bessel(0, exponent);
    for (int order = 1; order < 10; ++order) {
      const double delay = std::numbers::pi * wavelength * distance * std::pow(order * frequency, 2);
      wave += 2 * std::cos(order * phase_at(row, column)) * bessel(order, exponent) * std::polar(1.0, -delay);
    }
    return std::exp(-mean) * std::norm(wave);
  }

  Array scan(Shape shape) const {
    Array array(shape, DType::f32, [&](double, double row, double column) { return intensity(row, column); });
    array.volume.acquisition = {.pixel_size = pixel_size, .distance = distance, .energy = energy};
    return array;
  }
  Array truth(Shape shape) const {
    return {shape, DType::f32, [&](double, double row, double column) { return attenuation(row, column); }};
  }
};

TEST(TruePaganin, UndoesFresnelPropagationUpToTheEdgesOfTheView) {
  // The periods do not fit in the view, so a filter that wraps round would fail.
  const Shape shape{1, 45, 255};
  for (const FresnelGrating grating :
       {FresnelGrating{.across = 6.5 / 255}, FresnelGrating{.down = 1.5 / 45}}) {
    const Array scan = grating.scan(shape);
    const Array truth = grating.truth(shape);
    ASSERT_GT(std::abs(-std::log(scan(0, 0, 0)) - truth(0, 0, 0)), 0.9 * grating.depth);
    for (const char* rule : {"next_fast_length", "next_power_of_2"}) {
      const Arguments arguments{{"ratio_delta_beta", FresnelGrating::ratio},
                                {"calculate_padding_value_method", rule}};
      on_every_isa([&] {
        EXPECT_LT(largest_difference(run_method(our_paganin, arguments, scan).output, truth),
                  0.01 * grating.depth);
      });
    }
  }
}

TEST(TruePaganin, PadsAsItIsTold) {
  const FresnelGrating grating{.across = 6.5 / 255};
  const Shape shape{1, 3, 255};
  const auto error_with = [&](int columns) {
    const Arguments arguments{{"ratio_delta_beta", FresnelGrating::ratio},
                              {"calculate_padding_value_method", "use_pad_x_y"},
                              {"pad_x_y", Value::List{columns, 0}}};
    return largest_difference(run_method(our_paganin, arguments, grating.scan(shape)).output,
                              grating.truth(shape));
  };
  EXPECT_LT(error_with(50), 0.01 * grating.depth);
  EXPECT_GT(error_with(0), 0.5 * grating.depth);
}

TEST(TruePaganin, PrefersWhatIsGivenAndSaysWhatItTookFromTheScan) {
  const Array recorded = FresnelGrating{.across = 0.1}.scan({1, 4, 30});
  Array mistaken = recorded;
  mistaken.volume.acquisition.energy = 99;
  MethodRig rig(our_paganin, {{"energy", FresnelGrating::energy}, {"ratio_delta_beta", 50}}, mistaken);
  EXPECT_THAT(rig.needs().recorded_values, ::testing::ElementsAre("pixel_size", "distance"));
  EXPECT_TRUE(same_bits(rig.run().output, run_method(our_paganin, {}, recorded).output));
}

TEST(TruePaganin, NamesEachValueThatIsNeitherRecordedNorGiven) {
  Array scan = Array::random({1, 4, 8}, DType::f32, 0.5, 1, 1);
  scan.volume.acquisition.pixel_size = 1;
  EXPECT_THAT(
      error_of([&] { run_method(our_paganin, {}, scan); }),
      ::testing::EndsWith("with --set paganin_filter.distance=METRES --set paganin_filter.energy=KEV"));
}

TEST(TruePaganin, ClipsViewsWithoutBeam) {
  Array scan = Array::random({2, 37, 70}, DType::f32, -0.02, 0.02, 1);
  scan.volume.acquisition = {.pixel_size = 5, .distance = 0.1, .energy = 20};
  on_every_isa([&] {
    const Array output = run_method(our_paganin, {}, scan).output;
    const Array zeros(scan.shape(), DType::f32, [](auto...) { return 0.0; });
    EXPECT_NEAR(largest_difference(output, zeros), -std::log(1e-5), 1e-5);
  });
}

}  // namespace
}  // namespace sinoflow::testing
