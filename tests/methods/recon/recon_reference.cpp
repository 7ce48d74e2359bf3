#include "tests/methods/recon/recon_reference.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace sinoflow::testing {
namespace {

using std::numbers::pi;

/// One padded line after the filter.
class FilteredLine {
 public:
  FilteredLine(const PlainRecon& recon, const Array& sinograms, std::size_t angle, std::size_t row)
      : kept_(recon.length),
        length_(std::max(kept_, recon.zeros_until)),
        samples_(length_),
        spectrum_(length_ + 2) {
    const int width = static_cast<int>(sinograms.shape().columns);
    for (int n = 0; n < kept_; ++n) {
      const int column = std::clamp(n - recon.before, 0, width - 1);
      samples_[n] = recon.repeats_edges || column == n - recon.before ? sinograms(angle, row, column) : 0;
    }
    run(fftw_plan_dft_r2c_1d(length_, samples_.data(), bins(), FFTW_ESTIMATE));
    for (int k = 0; k <= length_ / 2; ++k) {
      for (double& part : bins()[k]) part *= recon.response(k) / length_;
    }
    run(fftw_plan_dft_c2r_1d(length_, bins(), samples_.data(), FFTW_ESTIMATE | FFTW_PRESERVE_INPUT));
  }

  double linear(double position) const {
    if (position <= -1 || position >= kept_) return 0;
    const int left = static_cast<int>(std::floor(position));
    return (left >= 0 ? samples_[left] * (left + 1 - position) : 0) +
           (left + 1 < kept_ ? samples_[left + 1] * (position - left) : 0);
  }

  double band_limited(double position) const {
    const double cosine = std::cos(2 * pi * position / length_);
    const double sine = std::sin(2 * pi * position / length_);
    const double* const parts = spectrum_.data();
    double re = 1;
    double im = 0;
    double sum = 0;
    for (int k = 0; k <= length_ / 2; ++k) {
      sum += (k == 0 || 2 * k == length_ ? 1 : 2) * (parts[2 * k] * re - parts[2 * k + 1] * im);
      const double next_re = re * cosine - im * sine;
      im = re * sine + im * cosine;
      re = next_re;
    }
    return sum;
  }

 private:
  fftw_complex* bins() { return reinterpret_cast<fftw_complex*>(spectrum_.data()); }

  static void run(fftw_plan plan) {
    fftw_execute(plan);
    fftw_destroy_plan(plan);
  }

  int kept_;
  int length_;
  std::vector<double> samples_;
  std::vector<double> spectrum_;
};

}  // namespace

Array PlainRecon::operator()(const Array& sinograms) const {
  const Shape shape = sinograms.shape();
  std::vector<FilteredLine> lines;
  for (std::size_t n = 0; n < shape.rows * shape.angles; ++n) {
    lines.emplace_back(*this, sinograms, n % shape.angles, n / shape.angles);
  }
  const Shape slices{static_cast<std::size_t>(rows), shape.rows, static_cast<std::size_t>(columns)};
  return {slices, DType::f32, [&](int i, std::size_t slice, int j) {
            double sum = 0;
            for (std::size_t a = 0; a < shape.angles; ++a) {
              const double angle = sinograms.volume.angles[a];
              const double position =
                  centre + before + (j - axis_column) * std::cos(angle) - (i - axis_row) * std::sin(angle);
              const FilteredLine& line = lines[slice * shape.angles + a];
              sum += interpolation == Interpolation::linear ? line.linear(position)
                                                            : line.band_limited(position);
            }
            return sum * factor(i, j);
          }};
}

std::function<double(int row, int column)> plain_mask(int side, double radius) {
  const int half = side / 2;
  return [=](int i, int j) { return std::hypot(i - half, j - half) > half * (2 - 1 / radius) ? 0.0 : 1.0; };
}

Array noise_at_awkward_angles(Shape shape, unsigned seed) {
  Array noise = Array::random(shape, DType::f32, -0.5, 1, seed);
  std::mt19937 random(seed);
  std::vector<double> angles(shape.angles);
  for (double& angle : angles) {
    const double eighths = std::uniform_real_distribution(-12.0, 12.0)(random);
    angle = pi / 4 * (random() % 3 == 0 ? std::round(eighths) : eighths);
  }
  noise.volume.angles = angles;
  return noise;
}

}  // namespace sinoflow::testing
