// The stripe filters that are made of sums and transforms, against their definitions in double precision.
#include <fftw3.h>

#include <cmath>
#include <complex>
#include <numeric>

#include "kernels/wavelets/wavelets.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/methods/padding_reference.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

MethodName gpu_stripe(const char* method) { return {"httomolibgpu.prep.stripe", method}; }
MethodName tomopy_stripe(const char* method) { return {"tomopy.prep.stripe", method}; }

using Number = std::complex<double>;
using Signal = std::vector<Number>;
/// Line after line.
using Signals = std::vector<Signal>;
using SignalFilter = std::function<Signal(const Signal&)>;

Signals signals_of(const Array& array) {
  Signals lines(array.shape().angles);
  for (std::size_t a = 0; a < lines.size(); ++a) {
    for (std::size_t x = 0; x < array.shape().columns; ++x) lines[a].emplace_back(array(a, 0, x));
  }
  return lines;
}

Signals turned(const Signals& lines) {
  Signals columns(lines[0].size(), Signal(lines.size()));
  for (std::size_t a = 0; a < lines.size(); ++a) {
    for (std::size_t x = 0; x < columns.size(); ++x) columns[x][a] = lines[a][x];
  }
  return columns;
}

Signals across(Signals lines, const SignalFilter& filter) {
  for (Signal& line : lines) line = filter(line);
  return lines;
}

Signals down(const Signals& lines, const SignalFilter& filter) {
  return turned(across(turned(lines), filter));
}

SignalFilter padding(long before, long after, std::string_view pad_method) {
  return [=](const Signal& signal) {
    Signal padded;
    for (long i = -before; i < std::ssize(signal) + after; ++i) {
      const long from = padded_from(i, signal.size(), pad_method);
      padded.push_back(from < 0 ? 0 : signal[from]);
    }
    return padded;
  };
}

SignalFilter cutting(long first, std::size_t count) {
  return [=](const Signal& signal) { return Signal(&signal[first], &signal[first] + count); };
}

SignalFilter fourier(int sign) {
  return [=](Signal signal) {
    auto* const data = reinterpret_cast<fftw_complex*>(signal.data());
    fftw_plan plan = fftw_plan_dft_1d(static_cast<int>(signal.size()), data, data, sign, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    for (Number& value : signal) value /= std::sqrt(signal.size());
    return signal;
  };
}

double cycles_of(std::size_t bin, std::size_t length) {
  return 2 * bin < length ? double(bin) : double(bin) - double(length);
}

Number mean_of(const Signal& signal) {
  return std::accumulate(signal.begin(), signal.end(), Number()) / double(signal.size());
}

Signal mean_line(const Signals& lines) {
  return down(lines, [](const Signal& column) { return Signal{mean_of(column)}; })[0];
}

/// Compares with the real part of `expected`.
void expect_sinogram(const MethodName& name, const Arguments& arguments, const Array& input,
                     const Signals& expected, double tolerance = 3e-6) {
  const Array wanted(input.shape(), DType::f32,
                     [&](auto a, auto /*y*/, auto x) { return expected[a][x].real(); });
  ASSERT_GT(largest_difference(input, wanted), 100 * tolerance);
  on_every_isa([&] {
    EXPECT_LT(largest_difference(run_method(name, arguments, input, {.workers = 2}).output, wanted),
              tolerance)
        << input.shape().angles << " x " << input.shape().columns;
  });
}

Array noisy_sinogram(std::size_t angles, std::size_t columns) {
  return Array::random({angles, 1, columns}, DType::f32, 0.5, 1.5, 21);
}

TEST(Titarenko, IsTheCircularConvolutionOfTheMeanLine) {
  for (const auto& [columns, beta] : {std::pair{76, 0.1}, {75, 0.003}, {2, 0.9}, {3, 0.2}}) {
    const Array input = noisy_sinogram(37, columns);
    Signals expected = signals_of(input);
    const Signal mean = padding(0, columns % 2, "edge")(mean_line(expected));
    const int length = columns + columns % 2;
    for (int x = 0; x < columns; ++x) {
      Number change = 0;
      for (int j = 0; j < length; ++j) {
        const double weight =
            beta * std::pow((1 - beta) / (1 + beta), std::min(j, length - j)) - (j == 0 ? 1 : 0);
        change += weight * (mean[(x - j + length) % length] - mean[0]);
      }
      for (Signal& line : expected) line[x] += change;
    }
    expect_sinogram(gpu_stripe("remove_stripe_ti"), {{"beta", beta}}, input, expected, 1e-6);
  }
}

TEST(StripeSf, SmoothsTheMeanLine) {
  const Array input = noisy_sinogram(37, 21);
  for (const int size : {2, 5, 6, 100}) {
    Signals expected = signals_of(input);
    const Signal mean = mean_line(expected);
    const Signal padded = padding(size / 2, size, "edge")(mean);
    for (long x = 0; x < std::ssize(mean); ++x) {
      for (Signal& line : expected) line[x] += mean_of(cutting(x, size)(padded)) - mean[x];
    }
    expect_sinogram(tomopy_stripe("remove_stripe_sf"), {{"size", size}}, input, expected);
  }
}

TEST(Raven, IsTheFilterOfTheWholeSpectrum) {
  const auto expect = [](const Array& input, const char* pad_method, int reach) {
    SCOPED_TRACE(pad_method);
    Signals s = across(down(signals_of(input), padding(7, 7, pad_method)), padding(3, 3, pad_method));
    s = across(down(s, fourier(FFTW_FORWARD)), fourier(FFTW_FORWARD));
    for (std::size_t v = 0; v < s.size(); ++v) {
      for (std::size_t u = 0; u < s[v].size() && std::abs(cycles_of(v, s.size())) <= reach; ++u) {
        s[v][u] *= Number(1, 1) / (1 + std::pow((cycles_of(u, s[v].size()) + 1) / 5, 4));
      }
    }
    s = across(down(s, fourier(FFTW_BACKWARD)), fourier(FFTW_BACKWARD));
    expect_sinogram(gpu_stripe("raven_filter"),
                    {{"pad_y", 7},
                     {"pad_x", 3},
                     {"pad_method", pad_method},
                     {"uvalue", 5},
                     {"nvalue", 2},
                     {"vvalue", reach}},
                    input,
                    across(down(s, cutting(7, input.shape().angles)), cutting(3, input.shape().columns)));
  };
  for (const char* pad_method : pad_methods) expect(noisy_sinogram(35, 20), pad_method, 2);
  expect(noisy_sinogram(4, 9), "reflect", 0);
  expect(noisy_sinogram(4, 9), "edge", 50);  // All frequencies, up to Nyquist's.
  expect(noisy_sinogram(5, 9), "wrap", 50);
}

/// By Gauss and Jordan. Each equation ends with its right side, and the matrix is positive definite.
std::vector<double> solution_of(std::vector<std::vector<double>> system) {
  for (std::size_t i = 0; i < system.size(); ++i) {
    for (std::size_t k = 0; k < system.size(); ++k) {
      const double factor = k == i ? 0 : system[k][i] / system[i][i];
      for (std::size_t j = 0; j <= system.size(); ++j) system[k][j] -= factor * system[i][j];
    }
  }
  std::vector<double> unknowns;
  for (std::size_t i = 0; i < system.size(); ++i) unknowns.push_back(system[i].back() / system[i][i]);
  return unknowns;
}

std::vector<double> plain_offsets(const Signals& lines, const std::vector<double>& stencil) {
  const Signal mean = mean_line(lines);
  std::vector<double> sums;
  for (const Signal& line : lines) sums.push_back(mean_of(line).real() * double(line.size()));
  const double spread = std::ranges::max(sums) - std::ranges::min(sums);
  std::vector system(mean.size(), std::vector<double>(mean.size() + 1));
  for (std::size_t x = 0; x < mean.size(); ++x) {
    system[x][x] += spread == 0 ? 1 : 1 / (2 * spread);
    for (std::size_t i = 0; i < stencil.size() && x + stencil.size() <= mean.size(); ++i) {
      for (std::size_t j = 0; j < stencil.size(); ++j) {
        system[x + i][x + j] += stencil[i] * stencil[j];
        system[x + i].back() -= stencil[i] * stencil[j] * mean[x + j].real();
      }
    }
  }
  return solution_of(system);
}

TEST(Miqueles, SolvesForEachRunAndGivesTheLastRunsOffsetsToTheRest) {
  for (const auto& [angles, blocks] : {std::pair{40, 0}, {71, 2}, {11, 4}, {3, 3}}) {
    const Array input = noisy_sinogram(angles, 19);
    const Signals s = signals_of(input);
    const int run = angles / std::max(blocks, 1);
    Signals expected = s;
    double least = HUGE_VAL;
    std::vector<double> first, second;
    for (int a = 0; a < angles; ++a) {
      if (a % run == 0 && a + run <= angles) {
        first = plain_offsets(down(s, cutting(a, run)), {-1, 1});
        second = plain_offsets(down(s, cutting(a, run)), {1, -2, 1});
      }
      for (std::size_t x = 0; x < first.size(); ++x) {
        expected[a][x] = (s[a][x] + first[x]) * (s[a][x] + second[x]);
        least = std::min(least, expected[a][x].real());
      }
    }
    for (Signal& line : expected) {
      for (Number& value : line) value = std::sqrt(value + 2 * std::abs(least));
    }
    expect_sinogram(tomopy_stripe("remove_stripe_ti"), {{"nblock", blocks}, {"alpha", 2}}, input, expected);
  }
}

/// With all four bands of each level.
struct PlainWaveletFilter {
  const Wavelet& wavelet;
  double sigma;

  SignalFilter analysis(float (Wavelet::*weight)(std::size_t) const) const {
    return [this, weight](const Signal& s) {
      Signal band((s.size() + wavelet.taps() - 1) / 2);
      for (long i = 0; i < std::ssize(band); ++i) {
        for (long k = 0; k < long(wavelet.taps()); ++k)
          band[i] += double((wavelet.*weight)(k)) * s[reflected(2 * i + 1 - k, s.size())];
      }
      return band;
    };
  }

  /// Along each line.
  Signals synthesis(const Signals& low, const Signals& high) const {
    const std::size_t taps = wavelet.taps();
    Signals lines(high.size(), Signal(2 * high[0].size() + 2 - taps));
    for (std::size_t a = 0; a < lines.size(); ++a) {
      for (std::size_t j = 0; j < lines[a].size(); ++j) {
        for (std::size_t i = j / 2; 2 * i <= j + taps - 2; ++i) {
          const std::size_t k = j + taps - 2 - 2 * i;
          lines[a][j] +=
              low[a][i] * double(wavelet.low_synthesis(k)) + high[a][i] * double(wavelet.high_synthesis(k));
        }
      }
    }
    return lines;
  }

  Signal damped(const Signal& column) const {
    Signal spectrum = fourier(FFTW_FORWARD)(column);
    for (std::size_t k = 0; k < column.size(); ++k) {
      const double y = cycles_of(k, column.size()) + (column.size() % 2 == 0 ? 0.5 : 0);
      spectrum[k] *= 1 - std::exp(-y * y / (2 * sigma * sigma));
    }
    return fourier(FFTW_BACKWARD)(spectrum);
  }

  Signals filtered(const Signals& s, int levels) const {
    if (levels == 0) return s;
    const SignalFilter low = analysis(&Wavelet::low_analysis);
    const SignalFilter high = analysis(&Wavelet::high_analysis);
    const Signals slow = down(s, low);
    const Signals fast = down(s, high);
    const Signals detail = down(across(slow, high), [this](const Signal& column) { return damped(column); });
    return turned(synthesis(turned(synthesis(filtered(across(slow, low), levels - 1), detail)),
                            turned(synthesis(across(fast, low), across(fast, high)))));
  }

  Signals operator()(const Array& input, int levels, long added) const {
    const Signals padded = down(signals_of(input), padding(added / 2, added - added / 2, "constant"));
    return down(filtered(padded, levels), cutting(added / 2, input.shape().angles));
  }
};

// The method counts on perfect reconstruction and the reference does not, so this checks the tables too.
TEST(StripeFw, IsTheWholeTransformWithEachWavelet) {
  const Array input = noisy_sinogram(26, 15);
  for (const Wavelet& wavelet : known_wavelets()) {
    SCOPED_TRACE(wavelet.name);
    expect_sinogram(gpu_stripe("remove_stripe_fw"),
                    {{"wname", std::string(wavelet.name)}, {"sigma", 1.5}, {"level", 2}}, input,
                    PlainWaveletFilter{wavelet, 1.5}(input, 2, 3));
  }
}

TEST(StripeFw, TakesItsLevelsFromTheLongestSideAndMayLeaveThePaddingOut) {
  const PlainWaveletFilter plain{*std::ranges::find(known_wavelets(), "db5", &Wavelet::name), 2};
  const Array wide = noisy_sinogram(9, 128);
  expect_sinogram(tomopy_stripe("remove_stripe_fw"), {}, wide, plain(wide, 7, 1));
  const Array tall = noisy_sinogram(65, 6);
  expect_sinogram(tomopy_stripe("remove_stripe_fw"), {{"pad", false}}, tall, plain(tall, 7, 0));
}

SignalFilter plain_low_pass(double sigma) {
  return [=](Signal signal) {
    for (std::size_t k = 1; k < signal.size(); k += 2) signal[k] *= -1;
    signal = fourier(FFTW_FORWARD)(signal);
    for (std::size_t m = 0; m < signal.size(); ++m) {
      signal[m] *= std::exp(-std::pow(double(m) - double(signal.size() - 1) / 2, 2) / (2 * sigma * sigma));
    }
    signal = fourier(FFTW_BACKWARD)(signal);
    for (std::size_t k = 1; k < signal.size(); k += 2) signal[k] *= -1;
    return signal;
  };
}

TEST(StripeFiltering, SortsWhatChangesSlowlyAndKeepsTheRest) {
  for (const std::size_t angles : {20, 33}) {
    const Array input = noisy_sinogram(angles, 37);
    const auto margin = static_cast<long>(angles / 10);
    Signals s = signals_of(input);
    const Signals low =
        down(down(down(s, padding(margin, margin, "reflect")), plain_low_pass(2)), cutting(margin, angles));
    const Array slow(input.shape(), DType::f32, [&](auto a, auto /*y*/, auto x) { return low[a][x].real(); });
    const Array even = run_method(tomopy_stripe("remove_stripe_based_sorting"), {{"size", 7}}, slow).output;
    for (std::size_t a = 0; a < angles; ++a) {
      for (std::size_t x = 0; x < s[a].size(); ++x) s[a][x] += even(a, 0, x) - slow(a, 0, x);
    }
    expect_sinogram(tomopy_stripe("remove_stripe_based_filtering"), {{"sigma", 2}, {"size", 7}}, input, s);
  }
}

/// By the normal equations, for each window anew.
SignalFilter plain_fit(int order) {
  return [=](const Signal& column) {
    const long reach = (std::ssize(column) - 1) / 2;
    const long terms = std::min<long>(order, 2 * reach) + 1;
    Signal fit;
    for (long a = 0; a < std::ssize(column); ++a) {
      std::vector system(terms, std::vector<double>(terms + 1));
      for (long offset = -reach; offset <= reach; ++offset) {
        const double value = column[padded_from(a + offset, column.size(), "reflect")].real();
        for (long i = 0; i < terms; ++i) {
          for (long j = 0; j < terms; ++j) system[i][j] += std::pow(offset, i + j);
          system[i].back() += std::pow(offset, i) * value;
        }
      }
      fit.emplace_back(solution_of(system)[0]);
    }
    return fit;
  };
}

TEST(StripeFitting, ScalesByTheSmoothedFitOverTheFit) {
  for (const auto& [shape, order] :
       {std::pair{Shape{20, 1, 19}, 3}, {{11, 1, 36}, 4}, {{13, 1, 4}, 0}, {{4, 1, 5}, 9}}) {
    const Array input = noisy_sinogram(shape.angles, shape.columns);
    const auto margin = static_cast<long>(shape.angles / 10);
    Signals s = signals_of(input);
    const Signals fit = down(s, plain_fit(order));
    Signals smooth = across(fit, padding(margin, margin, "edge"));
    const Signal mean = mean_line(smooth);
    smooth.insert(smooth.begin(), margin, mean);
    smooth.insert(smooth.end(), margin, mean);
    smooth = down(across(smooth, plain_low_pass(3)), plain_low_pass(2));
    smooth = down(across(smooth, cutting(margin, shape.columns)), cutting(margin, shape.angles));
    const double factor = mean_of(mean_line(fit)).real() / mean_of(mean_line(smooth)).real();
    for (std::size_t a = 0; a < shape.angles; ++a) {
      for (std::size_t x = 0; x < shape.columns; ++x)
        s[a][x] *= factor * smooth[a][x].real() / fit[a][x].real();
    }
    expect_sinogram(tomopy_stripe("remove_stripe_based_fitting"),
                    {{"order", order}, {"sigma", Value::List{3, 2}}}, input, s);
  }
}

TEST(LinearStripeFilters, RefuseWhatHasNoMeaning) {
  const auto refusal = [](const MethodName& name, const Arguments& arguments) {
    return error_of([&] { run_method(name, arguments, noisy_sinogram(4, 4)); });
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal(gpu_stripe("remove_stripe_ti"), {{"beta", 1}}), HasSubstr("below 1"));
  EXPECT_THAT(refusal(tomopy_stripe("remove_stripe_ti"), {{"nblock", 5}}), HasSubstr("only 4 angles"));
  EXPECT_THAT(refusal(gpu_stripe("remove_stripe_fw"), {{"wname", "coif3"}}), HasSubstr("sym16"));
  EXPECT_THAT(refusal(gpu_stripe("raven_filter"), {{"pad_method", "median"}}), HasSubstr("reflect"));
  EXPECT_THAT(refusal(tomopy_stripe("remove_stripe_based_fitting"), {{"sigma", Value::List(3, 5)}}),
              HasSubstr("two numbers"));
}

}  // namespace
}  // namespace sinoflow::testing
