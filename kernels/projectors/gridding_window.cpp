#include "kernels/projectors/gridding_window.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/projectors/special_functions.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline kernels {
namespace {

using std::numbers::pi;

/// The coefficients, lowest first, of the polynomial through `function` at the Chebyshev nodes of (0, end).
std::vector<double> interpolating_polynomial(FunctionRef<double(double)> function, double end,
                                             std::size_t terms) {
  std::vector<double> nodes(terms);
  std::vector<double> values(terms);
  for (std::size_t n = 0; n < terms; ++n) {
    nodes[n] = end / 2 * (1 - std::cos(pi * (static_cast<double>(n) + 0.5) / static_cast<double>(terms)));
    values[n] = function(nodes[n]);
  }
  // Newton's divided differences, and then his form multiplied out.
  for (std::size_t order = 1; order < terms; ++order) {
    for (std::size_t n = terms - 1; n >= order; --n) {
      values[n] = (values[n] - values[n - 1]) / (nodes[n] - nodes[n - order]);
    }
  }
  for (std::size_t node = terms - 1; node-- > 0;) {
    for (std::size_t n = node; n + 1 < terms; ++n) values[n] -= nodes[node] * values[n + 1];
  }
  return values;
}

}  // namespace

GriddingWindow GriddingWindow::with(std::size_t taps) {
  // The shape that aliases least: Beatty, Nishimura and Pauly, IEEE Trans. Med. Imaging 24, 799 (2005).
  const double reach = static_cast<double>(taps) / 2;
  const double shape = pi * std::sqrt(std::pow(reach * (2 - 1 / oversampling), 2) - 0.8);
  const auto window_over_z = [&](double z) {
    return (bessel_i0(shape * std::sqrt(z) / reach) - 1) / (bessel_i0(shape) * z);
  };
  GriddingWindow window{.taps = taps};
  std::ranges::transform(interpolating_polynomial(window_over_z, reach * reach, terms_for(taps)),
                         window.coefficients, [](double value) { return static_cast<float>(value); });
  return window;
}

double GriddingWindow::at(double distance) const {
  const double z = std::max(0.0, static_cast<double>(taps * taps) / 4 - distance * distance);
  double sum = 0;
  for (std::size_t n = terms_for(taps); n-- > 0;) sum = (sum + coefficients[n]) * z;
  return sum;
}

double GriddingWindow::transform(double position) const {
  // The trapezoidal rule is all but exact for a function that fades so smoothly.
  constexpr std::size_t steps_per_cell = 8;
  double sum = at(0);
  for (std::size_t step = 1; step < steps_per_cell * taps / 2; ++step) {
    const double distance = static_cast<double>(step) / steps_per_cell;
    sum += 2 * at(distance) * std::cos(2 * pi * position * distance);
  }
  return sum / steps_per_cell;
}

}  // namespace sinoflow::inline kernels
