#pragma once

#include <array>

#include "kernels/interpolate/b_spline.hpp"

namespace sinoflow::inline kernels {

/// Gives a cubic or quintic spline not-a-knot ends: its highest derivative does not jump at the `order / 2`
/// samples next to either end.
///
/// Coefficients that are the powers of a pole, counted from an end, make a spline that is 0 at every sample.
/// There are as many such *modes* as jumps to remove, so the right sum of them corrects any interpolating
/// spline.
class NotAKnot {
 public:
  /// `samples` is above `order`.
  NotAKnot(std::size_t order, std::size_t samples);

  /// There is one coefficient for each sample, and `order / 2` more at either end.
  SINOFLOW_HOST_AND_DEVICE void impose(float* coefficients, std::size_t stride) const {
    float amounts[most_modes] = {};
    for (std::size_t number = 0; number < modes_; ++number) {
      const double size = jump(number, [&](std::size_t index) { return coefficients[index * stride]; });
      for (std::size_t mode = 0; mode < modes_; ++mode)
        amounts[mode] += static_cast<float>(shares_[mode][number] * size);
    }
    for (std::size_t mode = 0; mode < modes_; ++mode) {
      for (std::size_t distance = 0; distance < minimum<std::size_t>(count_, spline_horizon); ++distance) {
        coefficients[place(mode, distance) * stride] -= amounts[mode];
        amounts[mode] *= poles_[mode];
      }
    }
  }

 private:
  static constexpr std::size_t most_modes = 4;
  using Row = std::array<double, most_modes>;

  /// Modes and jumps take turns between the two ends. This is `distance` from the end that has `number`.
  constexpr std::size_t place(std::size_t number, std::size_t distance) const {
    return number % 2 == 0 ? distance : count_ - 1 - distance;
  }

  /// The size of a jump, for the coefficients `value(index)`.
  template <class Coefficients>
  constexpr double jump(std::size_t number, Coefficients value) const {
    double difference = 0;
    double binomial = 1;
    for (std::size_t tap = 0; tap <= order_ + 1; ++tap) {
      difference += binomial * value(place(number, number / 2 + tap));
      binomial = -binomial * static_cast<double>(order_ + 1 - tap) / static_cast<double>(tap + 1);
    }
    return difference;
  }

  std::size_t order_;
  std::size_t count_;
  std::size_t modes_;
  std::array<float, most_modes> poles_{};
  /// For each mode, how much of it a unit of each jump holds.
  std::array<Row, most_modes> shares_{};
};

}  // namespace sinoflow::inline kernels
