#include "methods/statistics/exact_sum.hpp"

#include <cmath>

namespace sinoflow {
namespace {

constexpr int lowest_exponent = -149;
constexpr int digit_bits = 32;
constexpr std::uint32_t terms_between_carries = 1U << 20U;

int exponent_of(std::size_t digit) { return lowest_exponent + digit_bits * static_cast<int>(digit); }

}  // namespace

void ExactSum::add(double term) {
  if (term == 0) return;
  for (auto digit = static_cast<std::size_t>(std::ilogb(term) - lowest_exponent) / digit_bits; term != 0;
       --digit) {
    const double part = std::trunc(std::ldexp(term, -exponent_of(digit)));
    digits_.at(digit) += static_cast<std::int64_t>(part);
    term -= std::ldexp(part, exponent_of(digit));
  }
  if (++terms_ == terms_between_carries) carry();
}

void ExactSum::merge(const ExactSum& other) {
  for (std::size_t digit = 0; digit < digits_.size(); ++digit) digits_[digit] += other.digits_[digit];
  carry();
}

// Leaves each digit within half the base of zero, which is one form for one sum.
void ExactSum::carry() {
  for (std::size_t digit = 0; digit + 1 < digits_.size(); ++digit) {
    const std::int64_t excess = (digits_[digit] + (std::int64_t{1} << (digit_bits - 1))) >> digit_bits;
    digits_[digit] -= excess * (std::int64_t{1} << digit_bits);
    digits_[digit + 1] += excess;
  }
  terms_ = 0;
}

double ExactSum::value() const {
  ExactSum carried = *this;
  carried.carry();
  double sum = 0;
  for (std::size_t digit = 0; digit < digits_.size(); ++digit) {
    sum += std::ldexp(static_cast<double>(carried.digits_[digit]), exponent_of(digit));
  }
  return sum;
}

}  // namespace sinoflow
