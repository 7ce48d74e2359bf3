#include "kernels/interpolate/not_a_knot.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/interpolate/b_spline.hpp"

namespace sinoflow::inline kernels {

template <class Coefficients>
double NotAKnot::jump(std::size_t number, Coefficients value) const {
  double difference = 0;
  double binomial = 1;
  for (std::size_t tap = 0; tap <= order_ + 1; ++tap) {
    difference += binomial * value(place(number, number / 2 + tap));
    binomial = -binomial * static_cast<double>(order_ + 1 - tap) / static_cast<double>(tap + 1);
  }
  return difference;
}

NotAKnot::NotAKnot(std::size_t order, std::size_t samples)
    : order_(order), count_(samples + order - 1), modes_(order - 1) {
  std::array<Row, most_modes> jumps{};
  for (std::size_t number = 0; number < modes_; ++number) {
    shares_[number][number] = 1;
    for (std::size_t mode = 0; mode < modes_; ++mode) {
      const double pole = spline_poles[order][mode / 2];
      jumps[number][mode] =
          jump(number, [&](std::size_t index) { return std::pow(pole, place(mode, index)); });
    }
  }
  // Gauss and Jordan's inversion. The two ends hardly touch, so no pivot is small.
  for (std::size_t pivot = 0; pivot < modes_; ++pivot) {
    const double diagonal = jumps[pivot][pivot];
    for (double& entry : jumps[pivot]) entry /= diagonal;
    for (double& entry : shares_[pivot]) entry /= diagonal;
    for (std::size_t row = 0; row < modes_; ++row) {
      const double factor = row == pivot ? 0 : jumps[row][pivot];
      for (std::size_t column = 0; column < modes_; ++column) {
        jumps[row][column] -= factor * jumps[pivot][column];
        shares_[row][column] -= factor * shares_[pivot][column];
      }
    }
  }
}

void NotAKnot::impose(PackedValues* coefficients) const {
  const std::size_t reach = std::min<std::size_t>(count_, spline_horizon);
  std::array<PackedValues, most_modes> amounts{};
  for (std::size_t number = 0; number < modes_; ++number) {
    for (std::size_t line = 0; line < pack_lines; ++line) {
      const double size = jump(number, [&](std::size_t index) { return coefficients[index].of_line[line]; });
      for (std::size_t mode = 0; mode < modes_; ++mode) {
        amounts[mode].of_line[line] += static_cast<float>(shares_[mode][number] * size);
      }
    }
  }
  for (std::size_t mode = 0; mode < modes_; ++mode) {
    for (std::size_t distance = 0; distance < reach; ++distance) {
      PackedValues& corrected = coefficients[place(mode, distance)];
      for (std::size_t line = 0; line < pack_lines; ++line) {
        corrected.of_line[line] -= amounts[mode].of_line[line];
        amounts[mode].of_line[line] *= spline_poles[order_][mode / 2];
      }
    }
  }
}

}  // namespace sinoflow::inline kernels
