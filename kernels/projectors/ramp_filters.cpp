#include "kernels/projectors/ramp_filters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "kernels/projectors/special_functions.hpp"

namespace sinoflow::inline kernels {
namespace {

using std::numbers::pi;

double fraction(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The windows that the packages share. `frequency` is in cycles a pixel; some windows end at `end`.
double window_at(const std::string& name, double frequency, double end) {
  if (name == "ramp" || name == "ramlak") return 1;
  if (name == "shepp") return sinc(frequency);
  if (name == "cosine") return std::cos(pi * frequency);
  if (name == "hann" || name == "cosine2") return 0.5 + 0.5 * std::cos(pi * frequency / end);
  if (name == "hamming") return 0.54 + 0.46 * std::cos(pi * frequency / end);
  throw std::logic_error("no window is called " + name);
}

double parzen(double frequency, double end) { return std::pow(1 - frequency / end, 3); }

/// What a 12-point quadrature rule adds to the ramp's first bins, in bins. It restores the mean that a
/// sampled ramp loses.
constexpr std::array ramp_quadrature{0.1286,  0.0598,  0.0081,  -0.4411, 1.3263,  -2.2500, 2.5445,
                                     -2.0143, 1.1345,  -0.4629, 0.1544,  -0.0726, 0.0813,  -0.1233,
                                     0.1644,  -0.1692, 0.1278,  -0.0683, 0.0244,  -0.0052, 0.0005};

/// Stands in for the prolate spheroidal function of bandwidth 7.
double prolate(double position) { return bessel_i0(6.7 * std::sqrt(std::max(0.0, 1 - position * position))); }

/// The transform of the ramp's kernel, cut to `length`. Unlike a sampled ramp it keeps a line's mean, so it
/// leaves no offset (Kak and Slaney, Principles of Computerized Tomographic Imaging, section 3.3.3).
double ram_lak(std::size_t bin, std::size_t length) {
  const double phase = 2 * pi * fraction(bin, length);
  const double twice_step = 2 * std::cos(2 * phase);
  // The cosines of the odd multiples of the phase follow from one another.
  double cosine = std::cos(phase);
  double earlier = cosine;
  double sum = 0;
  for (std::size_t distance = 1; 2 * distance <= length; distance += 2) {
    sum += (2 * distance == length ? 1 : 2) * cosine / static_cast<double>(distance * distance);
    earlier = std::exchange(cosine, twice_step * cosine - earlier);
  }
  return 0.25 - sum / (pi * pi);
}

double astra_window_at(const AstraWindow& window, std::size_t bin, std::size_t length) {
  const std::string& name = window.name;
  const double frequency = fraction(bin, length);
  if (bin == 0 || name == "ram-lak") return 1;
  if (window.reads_cutoff()) {
    const double scaled = frequency / window.cutoff.value_or(1);
    return scaled > 0.5 ? 0 : window_at(name == "shepp-logan" ? "shepp" : name, scaled, 0.5);
  }
  // The others have their peak at half of the highest frequency.
  const double from_peak = 4 * frequency - 1;
  if (name == "lanczos") return sinc(from_peak);
  const double given = window.parameter.value_or(-1);
  const double beta = given < 0 ? window.usual_parameter().value() : given;
  if (name == "gaussian") return std::exp(-std::pow(from_peak / beta, 2) / 2);
  if (name == "kaiser") return j0(pi * beta * std::sqrt(1 - from_peak * from_peak)) / j0(pi * beta);
  if (name == "blackman")
    return (1 - beta - std::cos(2 * pi * frequency) + beta * std::cos(4 * pi * frequency)) / 2;
  const double place = fraction(2 * bin, length / 2 + 1);
  return std::abs(place - 1) <= beta ? 1 : (1 + std::cos(pi * (place - beta) / (1 - beta))) / 2;
}

}  // namespace

FilterResponse tomobar_filter(std::size_t length, std::size_t angles, double cutoff) {
  // g is the least-squares slope of sin u against u.
  double sines = 0;
  double squares = 0;
  for (std::size_t m = 0; m < length; ++m) {
    const double phase = pi * (fraction(m, length) - 0.5);
    sines += phase * std::sin(cutoff * phase) / cutoff;
    squares += phase * phase;
  }
  const double g = sines / squares;
  const double half_bin = length % 2 == 1 ? 0.5 : 0;
  return [=](std::size_t bin) {
    const double frequency = (static_cast<double>(bin) + half_bin) / static_cast<double>(length);
    return 2 * g * g / static_cast<double>(angles) * std::abs(std::sin(cutoff * pi * frequency)) / cutoff;
  };
}

const std::vector<std::string>& lprec_windows() {
  static const std::vector<std::string> names{"none",    "ramp",    "shepp", "cosine",
                                              "cosine2", "hamming", "hann",  "parzen"};
  return names;
}

FilterResponse lprec_filter(std::size_t length, std::size_t angles, const std::string& window,
                            double cutoff) {
  const double gain = 8 * cutoff / static_cast<double>(angles);
  return [=](std::size_t bin) {
    if (window == "none") return gain * static_cast<double>(length) / 2;
    const double frequency = fraction(bin, length);
    const double correction = bin < ramp_quadrature.size() ? ramp_quadrature[bin] : 0;
    const double ramp = frequency + correction / static_cast<double>(length);
    return gain * ramp * (window == "parzen" ? parzen(frequency, 0.5) : window_at(window, frequency, 0.5));
  };
}

const std::vector<std::string>& gridrec_windows() {
  static const std::vector<std::string> names{"none",    "ramlak", "shepp",       "cosine", "hann",
                                              "hamming", "parzen", "butterworth", "custom"};
  return names;
}

std::size_t gridrec_parameter_count(std::size_t length, const std::string& window) {
  if (window == "custom") return length / 2;
  if (window == "butterworth") return 2;
  return window == "hann" || window == "hamming" || window == "parzen" ? 1 : 0;
}

FilterResponse gridrec_filter(std::size_t length, std::size_t angles, const std::string& window,
                              const std::vector<double>& parameters) {
  const auto shape = [=](std::size_t bin) {
    if (window == "none") return 0.5;
    if (window == "custom") return parameters.at(bin) / 2;
    const double frequency = fraction(bin, length);
    const double cutoff = gridrec_parameter_count(length, window) > 0 ? parameters.at(0) : 1;
    if (window == "butterworth") return frequency / (1 + std::pow(frequency / cutoff, 2 * parameters.at(1)));
    if (window == "parzen") return frequency * parzen(frequency, cutoff);
    // Its raised cosines end at half of the cutoff, and then rise again.
    return frequency * window_at(window, frequency, cutoff / 2);
  };
  const double gain = 1.118 * pi / static_cast<double>(angles);
  return [=](std::size_t bin) { return bin == 0 || 2 * bin == length ? 0 : gain * shape(bin); };
}

double gridrec_brightening(std::size_t length, double offset) {
  const auto period = static_cast<double>(length);
  return prolate(4 * pi * offset / (7 * period)) / prolate((offset + 1) / ((period - 1) / 2));
}

const std::vector<std::string>& AstraWindow::names() {
  static const std::vector<std::string> all{"ram-lak", "shepp-logan", "cosine",   "hann",   "none",
                                            "tukey",   "gaussian",    "blackman", "kaiser", "lanczos"};
  return all;
}

std::optional<double> AstraWindow::usual_parameter() const {
  if (name == "tukey") return 0.5;
  if (name == "gaussian") return 0.4;
  if (name == "blackman") return 0.16;
  if (name == "kaiser") return 3;
  return std::nullopt;
}

bool AstraWindow::reads_cutoff() const { return name == "shepp-logan" || name == "cosine" || name == "hann"; }

FilterResponse astra_filter(std::size_t length, std::size_t angles, const AstraWindow& window) {
  const double weight = pi / static_cast<double>(angles);
  return [=](std::size_t bin) {
    return weight *
           (window.name == "none" ? 0.5 : ram_lak(bin, length) * astra_window_at(window, bin, length));
  };
}

const std::vector<std::string>& true_windows() {
  static const std::vector<std::string> names{"ramp", "shepp", "cosine", "hamming", "hann"};
  return names;
}

FilterResponse true_filter(std::size_t length, std::size_t angles, const std::string& window, double gain) {
  const double weight = gain * pi / static_cast<double>(angles);
  return [=](std::size_t bin) {
    return weight * ram_lak(bin, length) * window_at(window, fraction(bin, length), 0.5);
  };
}

FilterResponse before_linear_interpolation(const FilterResponse& filter, std::size_t length) {
  return [=](std::size_t bin) { return filter(bin) / std::pow(sinc(fraction(bin, length)), 2); };
}

}  // namespace sinoflow::inline kernels
