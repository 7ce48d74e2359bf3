#pragma once

#include <array>

#include "kernels/interpolate/line_pack.hpp"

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
  void impose(PackedValues* coefficients) const;

 private:
  static constexpr std::size_t most_modes = 4;
  using Row = std::array<double, most_modes>;

  /// Modes and jumps take turns between the two ends. This is `distance` from the end that has `number`.
  std::size_t place(std::size_t number, std::size_t distance) const {
    return number % 2 == 0 ? distance : count_ - 1 - distance;
  }

  /// The size of a jump, for the coefficients `value(index)`.
  template <class Coefficients>
  double jump(std::size_t number, Coefficients value) const;

  std::size_t order_;
  std::size_t count_;
  std::size_t modes_;
  /// For each mode, how much of it a unit of each jump holds.
  std::array<Row, most_modes> shares_{};
};

}  // namespace sinoflow::inline kernels
