#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// A sum without rounding, which therefore does not depend on the order of its terms.
/// The terms are finite sums of float32 values.
class ExactSum {
 public:
  SINOFLOW_HOST_AND_DEVICE void add(double term) {
    if (term == 0) return;
    for (int digit = (std::ilogb(term) - lowest_exponent) / digit_bits; term != 0; --digit) {
      const double part = std::trunc(std::ldexp(term, -exponent_of(digit)));
      digits_[digit] += static_cast<std::int64_t>(part);
      term -= std::ldexp(part, exponent_of(digit));
    }
    if (++terms_ == terms_between_carries) carry();
  }

  SINOFLOW_HOST_AND_DEVICE void merge(const ExactSum& other) {
    for (int digit = 0; digit < digit_count; ++digit) digits_[digit] += other.digits_[digit];
    carry();
  }

  double value() const {
    ExactSum carried = *this;
    carried.carry();
    double sum = 0;
    for (int digit = 0; digit < digit_count; ++digit) {
      sum += std::ldexp(static_cast<double>(carried.digits_[digit]), exponent_of(digit));
    }
    return sum;
  }

 private:
  static constexpr int lowest_exponent = -149;
  static constexpr int digit_bits = 32;
  static constexpr int digit_count = 12;
  static constexpr std::uint32_t terms_between_carries = 1U << 20U;

  SINOFLOW_HOST_AND_DEVICE static int exponent_of(int digit) { return lowest_exponent + digit_bits * digit; }

  /// Leaves each digit within half the base of zero, which is one form for one sum.
  SINOFLOW_HOST_AND_DEVICE void carry() {
    for (int digit = 0; digit + 1 < digit_count; ++digit) {
      const std::int64_t excess = (digits_[digit] + (std::int64_t{1} << (digit_bits - 1))) >> digit_bits;
      digits_[digit] -= excess * (std::int64_t{1} << digit_bits);
      digits_[digit + 1] += excess;
    }
    terms_ = 0;
  }

  /// Digits to the base 2^32, from the smallest float32 upwards. The spare bits take the carries.
  std::array<std::int64_t, digit_count> digits_{};
  std::uint32_t terms_ = 0;
};

}  // namespace sinoflow::inline kernels
