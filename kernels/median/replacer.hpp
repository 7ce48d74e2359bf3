// For *.simd.cpp files alone.
#pragma once

#include "kernels/median/median_kernels.hpp"
#include "kernels/simd/order_keys.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// A `Replacement` for vectors of T. `choose` gives the filter's result. Where `keeps` holds for two
/// medians, `choose` keeps the value for them and for all between them.
template <class T>
class Replacer;

template <>
class Replacer<float> {
 public:
  explicit Replacer(Replacement rule)
      : all_(rule.which == Replacement::Which::all),
        sign_mask_(rule.which == Replacement::Which::distant ? 0x7FFFFFFF : -1),
        difference_(rule.difference) {}

  Ints keeps(Floats value, Floats median) const {
    return all_ ? Ints{} : excess(value, median) < difference_;
  }

  Floats choose(Floats value, Floats median) const {
    if (all_) return median;
    return excess(value, median) >= difference_ ? median : value;
  }

 private:
  Floats excess(Floats value, Floats median) const {
    return reinterpret_cast<Floats>(reinterpret_cast<Ints>(value - median) & sign_mask_);
  }

  bool all_;
  std::int32_t sign_mask_;
  float difference_;
};

/// Differences need 17 bits, so the rule becomes bounds on how far a value lies above and below the median.
template <>
class Replacer<std::uint16_t> {
 public:
  explicit Replacer(Replacement rule) {
    if (rule.which == Replacement::Which::all || rule.difference <= -top) {
      least_below_ = top;
      most_below_ = 0;
    } else if (rule.which == Replacement::Which::distant) {
      most_above_ = most_below_ = largest_under(rule.difference);
    } else if (rule.difference > 0) {
      most_above_ = largest_under(rule.difference);
    } else {
      least_below_ = static_cast<std::uint16_t>(1 - __builtin_ceilf(rule.difference));
    }
  }

  auto keeps(Shorts value, Shorts median) const { return violations(value, median) == 0; }
  Shorts choose(Shorts value, Shorts median) const { return violations(value, median) == 0 ? value : median; }

 private:
  static constexpr std::uint16_t top = 65535;

  static std::uint16_t largest_under(float bound) {
    return static_cast<std::uint16_t>(minimum<float>(maximum(__builtin_ceilf(bound) - 1, 0.0F), top));
  }

  /// max(a - b, 0)
  static Shorts surplus(Shorts a, Shorts b) { return maximum(a, b) - b; }

  Shorts violations(Shorts value, Shorts median) const {
    const Shorts below = surplus(median, value);
    return surplus(surplus(value, median), broadcast(most_above_)) | surplus(below, broadcast(most_below_)) |
           surplus(broadcast(least_below_), below);
  }

  std::uint16_t most_above_ = top;
  std::uint16_t most_below_ = top;
  std::uint16_t least_below_ = 0;
};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
