// For *.simd.cpp files alone.
#pragma once

#include "methods/fft/lane_fft.hpp"

namespace sinoflow::SINOFLOW_ISA {

inline Floats modulus(Complex a) { return square_root(multiply_add(a.re, a.re, a.im * a.im)); }

/// A line's cubic spline, with mirror extension, at a fixed fraction past each column.
class ShiftedLine {
 public:
  using Index = std::ptrdiff_t;

  /// `memory` is as long as the line, which has two columns or more. It may be the line itself.
  ShiftedLine(const Complex* line, Index columns, double fraction, Complex* memory)
      : knots_(line), columns_(columns), last_(fraction == 0 ? columns - 1 : columns - 2) {
    if (fraction == 0) return;
    find_knots(line, memory);
    knots_ = memory;
    const double rest = 1 - fraction;
    const auto near = [](double distance) { return 4 + distance * distance * (3 * distance - 6); };
    weights_[0] = static_cast<float>(rest * rest * rest);
    weights_[1] = static_cast<float>(near(fraction));
    weights_[2] = static_cast<float>(near(rest));
    weights_[3] = static_cast<float>(fraction * fraction * fraction);
  }

  /// The last column whose shifted place is within the line.
  Index last() const { return last_; }
  bool has(Index x) const { return 0 <= x && x <= last_; }

  /// Zero outside the line.
  Complex operator[](Index x) const {
    if (!has(x)) return Complex{};
    if (last_ == columns_ - 1) return knots_[x];
    return knots_[x == 0 ? 1 : x - 1] * weights_[0] + knots_[x] * weights_[1] + knots_[x + 1] * weights_[2] +
           knots_[x == last_ ? x : x + 2] * weights_[3];
  }

 private:
  /// Unser's recursive filter. Its gain of 6 cancels the sixth in the weights.
  void find_knots(const Complex* line, Complex* knots) const {
    constexpr float pole = -0.26794919243112270F;
    constexpr Index horizon = 14;  // The pole to that power is lost in rounding.
    const Index period = 2 * (columns_ - 1);
    Complex sum{};
    for (Index x = horizon; x > 0; --x) sum = sum * pole + line[minimum(x % period, period - x % period)];
    for (Index x = 0; x < columns_; ++x) knots[x] = sum = sum * pole + line[x];
    knots[columns_ - 1] = sum = (sum + knots[columns_ - 2] * pole) * (pole / (pole * pole - 1));
    for (Index x = columns_ - 2; x >= 0; --x) knots[x] = sum = (sum - knots[x]) * pole;
  }

  const Complex* knots_;
  Index columns_;
  Index last_;
  float weights_[4] = {};
};

}  // namespace sinoflow::SINOFLOW_ISA
