// The small sums that the survey's estimates share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace sinoflow::methods {

/// There is at least one value.
inline double quantile_of(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// Of the values up to `reach` places from `index`.
inline double median_around(std::span<const double> values, std::size_t index, std::size_t reach) {
  const std::size_t first = index - std::min(index, reach);
  const std::span<const double> near =
      values.subspan(first, std::min(index + reach + 1, values.size()) - first);
  return quantile_of({near.begin(), near.end()}, 0.5);
}

template <class T>
double mean_of(std::span<const T> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double deviation_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

/// The deviation of the noise on a smooth series.
inline double noise_of(std::span<const double> series) {
  if (series.size() < 3) return 0;
  std::vector<double> bends;
  for (std::size_t i = 2; i < series.size(); ++i)
    bends.push_back(std::abs(series[i] - 2 * series[i - 1] + series[i - 2]));
  constexpr double of_median_bend = 0.605;
  return of_median_bend * quantile_of(std::move(bends), 0.5);
}

/// A value and its standard error.
struct Estimate {
  double value = 0;
  double error = HUGE_VAL;

  double weight() const { return 1 / (error * error); }
  bool is_known() const { return std::isfinite(error); }
};

/// Of independent estimates. Its error grows where they differ by more than theirs allow.
inline Estimate weighted_mean(std::span<const Estimate> estimates) {
  double weights = 0;
  double sum = 0;
  double count = 0;
  for (const Estimate& each : estimates) {
    if (!each.is_known()) continue;
    weights += each.weight();
    sum += each.weight() * each.value;
    ++count;
  }
  if (count == 0) return {};
  const double mean = sum / weights;
  double misfit = 0;
  for (const Estimate& each : estimates) {
    if (each.is_known()) misfit += each.weight() * (each.value - mean) * (each.value - mean);
  }
  return {mean, std::sqrt(std::max(1.0, misfit / std::max(1.0, count - 1)) / weights)};
}

/// Linear least squares with three unknowns.
class LeastSquares {
 public:
  using Terms = std::array<double, 3>;

  void add(const Terms& terms, double value) {
    for (std::size_t i = 0; i < 3; ++i) {
      for (std::size_t k = 0; k < 3; ++k) products_[i][k] += terms[i] * terms[k];
      sums_[i] += terms[i] * value;
    }
  }

  /// The row of the inverse of the normal matrix for one unknown. Nothing where the terms depend on each
  /// other.
  std::optional<Terms> inverse_row(std::size_t unknown) const {
    const Terms& one = products_[(unknown + 1) % 3];
    const Terms& other = products_[(unknown + 2) % 3];
    Terms row{};
    for (std::size_t i = 0; i < 3; ++i)
      row[i] = one[(i + 1) % 3] * other[(i + 2) % 3] - one[(i + 2) % 3] * other[(i + 1) % 3];
    const double determinant = dot(row, products_[unknown]);
    if (!(determinant > 1e-12 * products_[0][0] * products_[1][1] * products_[2][2])) return std::nullopt;
    for (double& entry : row) entry /= determinant;
    return row;
  }

  std::optional<Terms> solve() const {
    Terms solution{};
    for (std::size_t unknown = 0; unknown < 3; ++unknown) {
      const std::optional<Terms> row = inverse_row(unknown);
      if (!row) return std::nullopt;
      solution[unknown] = dot(*row, sums_);
    }
    return solution;
  }

  static double dot(const Terms& one, const Terms& other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
  }

 private:
  std::array<Terms, 3> products_{};
  Terms sums_{};
};

}  // namespace sinoflow::methods
