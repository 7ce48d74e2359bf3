#include "methods/centre/survey/moments.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::methods {
namespace {

/// The straight line through the air at the two sides.
struct Background {
  template <class T>
  Background(std::span<const T> line, const Air& air)
      : left(mean_of(line.subspan(air.left.begin, air.left.size()))),
        origin(static_cast<double>(air.left.begin + air.left.end - 1) / 2),
        slope((mean_of(line.subspan(air.right.begin, air.right.size())) - left) /
              (static_cast<double>(air.right.begin + air.right.end - 1) / 2 - origin)) {}

  double at(std::size_t column) const { return left + slope * (static_cast<double>(column) - origin); }

  double left;
  double origin;
  double slope;
};

struct Sinusoid {
  /// The constant about which it swings, and the error of that for a noise of 1.
  Estimate middle;
  std::vector<double> residuals;
};

Sinusoid fit_sinusoid(std::span<const double> values, std::span<const double> phases, double frequency) {
  const auto terms = [&](std::size_t index) {
    return LeastSquares::Terms{1, std::cos(frequency * phases[index]), std::sin(frequency * phases[index])};
  };
  LeastSquares fit;
  for (std::size_t index = 0; index < values.size(); ++index) fit.add(terms(index), values[index]);
  const std::optional<LeastSquares::Terms> solution = fit.solve();
  const std::optional<LeastSquares::Terms> influence = fit.inverse_row(0);
  if (!solution || !influence) return {};
  Sinusoid sinusoid{{(*solution)[0], std::sqrt((*influence)[0])}};
  for (std::size_t index = 0; index < values.size(); ++index)
    sinusoid.residuals.push_back(values[index] - LeastSquares::dot(*solution, terms(index)));
  return sinusoid;
}

/// The deviation of the means of a few neighbours, without what white noise adds to it.
double drift_of(std::span<const double> series) {
  constexpr std::size_t parts = 8;
  const std::size_t length = std::max<std::size_t>(1, series.size() / parts);
  std::vector<double> means;
  for (std::size_t first = 0; first + length <= series.size(); first += length)
    means.push_back(mean_of(series.subspan(first, length)));
  const double of_noise = std::pow(noise_of(series), 2) / static_cast<double>(length);
  return std::sqrt(std::max(0.0, std::pow(deviation_of(means), 2) - of_noise));
}

/// What takes the place of the residuals' deviation in the error of a fit. A slow error does not average out.
double error_scale_of(std::span<const double> residuals) {
  return std::hypot(deviation_of(residuals),
                    drift_of(residuals) * std::sqrt(static_cast<double>(residuals.size())));
}

}  // namespace

Moments::Moments(const Sinogram& sinogram, const Air& air) : sample_{air.left.end, air.right.begin} {
  for (std::size_t index = 0; index < sinogram.lines(); ++index) {
    const std::span<const float> line = sinogram.line(index);
    const Background background(line, air);
    double mass = 0;
    double first = 0;
    double second = 0;
    for (std::size_t x = sample_.begin; x < sample_.end; ++x) {
      const double value = line[x] - background.at(x);
      mass += value;
      first += value * static_cast<double>(x);
      second += value * static_cast<double>(x * x);
    }
    masses_.push_back(mass);
    centres_.push_back(first / mass);
    variances_.push_back(second / mass - centres_.back() * centres_.back());
  }
  const double mass = mean_of<double>(masses_);
  if (!(std::ranges::min(masses_) > mass / 4) || !(mean_of<double>(variances_) > 0)) {
    centres_.clear();
    return;
  }
  // In columns: what sampling by pixels does to data without noise.
  constexpr double least_noise = 0.01;
  centre_noise_ = std::hypot(noise_of(centres_), least_noise);
  variance_noise_ =
      std::hypot(noise_of(variances_), 2 * least_noise * std::sqrt(mean_of<double>(variances_)));
  const std::vector<double> profile = sinogram.profile();
  const Background background(std::span<const double>{profile}, air);
  std::vector<double> unevenness;
  for (const Range side : {air.left, air.right}) {
    for (std::size_t x = side.begin; x < side.end; ++x) unevenness.push_back(profile[x] - background.at(x));
  }
  // An error of the background has a lever of a quarter of the length, on half of the columns. Most of it is
  // that of the two means that the line goes through.
  const auto length = static_cast<double>(sample_.size());
  const auto columns = static_cast<double>(std::min(air.left.size(), air.right.size()));
  const double of_line = std::hypot(
      std::max(deviation_of(unevenness), noise_of(profile)) / std::sqrt(columns), drift_of(unevenness) / 4);
  bias_ = of_line * length * length / 6 / mass;
}

Estimate Moments::axis(std::span<const double> phases) const {
  const Sinusoid sinusoid = fit_sinusoid(centres_, phases, 1);
  if (!sinusoid.middle.is_known()) return {};

  // A mass that is not constant, as under beam hardening, moves the centres too, by an error that is as slow.
  const double of_hardening = drift_of(masses_) / mean_of<double>(masses_) *
                              std::sqrt(mean_of<double>(variances_)) * sinusoid.middle.error *
                              std::sqrt(static_cast<double>(phases.size()));
  constexpr double least_error = 0.03;
  return {sinusoid.middle.value, std::hypot(sinusoid.middle.error * error_scale_of(sinusoid.residuals),
                                            std::hypot(bias_, of_hardening), least_error)};
}

Estimate Moments::lean(const Sinogram& slopes, std::span<const double> phases, double axis) const {
  if (centres_.empty()) return {};
  std::vector<double> levers(masses_.size());
  for (std::size_t index = 0; index < levers.size(); ++index) {
    for (std::size_t x = sample_.begin; x < sample_.end; ++x)
      levers[index] += (static_cast<double>(x) - axis) * slopes.line(index)[x];
  }
  // They swing once in a turn, and the rest is noise.
  const Sinusoid swing = fit_sinusoid(levers, phases, 1);
  if (!swing.middle.is_known()) return {};
  for (std::size_t index = 0; index < levers.size(); ++index) levers[index] -= swing.residuals[index];
  const double middle = mean_of<double>(levers);
  const auto count = static_cast<double>(levers.size());
  const double squares = count * std::pow(deviation_of(levers), 2);
  if (!(squares > 25 * std::pow(deviation_of(swing.residuals), 2))) return {};
  double lean = 0;
  for (std::size_t index = 0; index < levers.size(); ++index)
    lean += (levers[index] - middle) * masses_[index] / squares;
  std::vector<double> residuals = masses_;
  for (std::size_t index = 0; index < levers.size(); ++index) residuals[index] -= lean * levers[index];
  return {lean, error_scale_of(residuals) / std::sqrt(squares) + 1e-6};
}

double Moments::misfit(std::span<const double> phases) const {
  const Sinusoid centres = fit_sinusoid(centres_, phases, 1);
  const Sinusoid widths = fit_sinusoid(variances_, phases, 2);
  if (!centres.middle.is_known() || !widths.middle.is_known()) return HUGE_VAL;
  return std::pow(deviation_of(centres.residuals) / centre_noise_, 2) +
         std::pow(deviation_of(widths.residuals) / variance_noise_, 2);
}

}  // namespace sinoflow::methods
