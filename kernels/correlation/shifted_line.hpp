// For *.simd.cpp files alone.
#pragma once

#include "kernels/borders/border.hpp"
#include "kernels/fft/lane_fft.hpp"
#include "kernels/interpolate/b_spline.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

inline Floats modulus(Complex a) { return square_root(multiply_add(a.re, a.re, a.im * a.im)); }

/// A line's cubic spline, with mirror extension, at a fixed fraction past each column.
class ShiftedLine {
 public:
  using Index = std::ptrdiff_t;

  /// `memory` is as long as the line, which has two columns or more. It may be the line itself.
  ShiftedLine(const Complex* line, Index columns, double fraction, Complex* memory)
      : knots_(line), columns_(columns), last_(fraction == 0 ? columns - 1 : columns - 2) {
    if (fraction == 0) return;
    const auto mirrored = [=](Index x) { return line[*extended_index(x, columns, Extension::mirror)]; };
    find_coefficients<3>(mirrored, columns, memory);
    knots_ = memory;
    spline_weights<3>(static_cast<float>(fraction), weights_);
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
  const Complex* knots_;
  Index columns_;
  Index last_;
  float weights_[4] = {};
};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
