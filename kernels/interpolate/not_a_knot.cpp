#include "kernels/interpolate/not_a_knot.hpp"

#include <cmath>

namespace sinoflow::inline kernels {

NotAKnot::NotAKnot(std::size_t order, std::size_t samples)
    : order_(order), count_(samples + order - 1), modes_(order - 1) {
  std::array<Row, most_modes> jumps{};
  for (std::size_t number = 0; number < modes_; ++number) {
    shares_[number][number] = 1;
    poles_[number] = spline_poles[order][number / 2];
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

}  // namespace sinoflow::inline kernels
