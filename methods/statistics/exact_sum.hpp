#pragma once

#include <array>
#include <cstdint>

namespace sinoflow {

/// A sum without rounding, which therefore does not depend on the order of its terms.
/// The terms are finite sums of float32 values.
class ExactSum {
 public:
  void add(double term);
  void merge(const ExactSum& other);
  double value() const;

 private:
  void carry();

  /// Digits to the base 2^32, from the smallest float32 upwards. The spare bits take the carries.
  std::array<std::int64_t, 12> digits_{};
  std::uint32_t terms_ = 0;
};

}  // namespace sinoflow
