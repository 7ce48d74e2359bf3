// For *.simd.cpp files alone. Linear interpolation with a slice in each lane: the slices share the places and
// the weights, and a look-up is a plain load.
#pragma once

#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Kernels that lay their lanes in different ways all use this, and so give the same bits.
inline Floats add_between(Floats sum, Floats low, Floats high, Floats fraction) {
  return multiply_add(fraction, high, multiply_add(1 - fraction, low, sum));
}

/// Keeps g++ from seeing that the lanes are equal. It would work on one and spread the results by shuffles,
/// which halves the speed, whereas spreading is free in a load.
inline Floats spread_by_load(const float& value) {
  Floats all = broadcast(value);
#ifdef __AVX2__
  asm("" : "+v"(all));
#endif
  return all;
}

/// Where each of a vector's worth of sums takes its terms from.
template <std::size_t most_terms>
class Terms {
 public:
  /// `positions` count from sample `first`, and are not below 0.
  void place(std::size_t term, std::int32_t first, Floats positions) {
    const Ints whole = to_ints(positions);
    store(offsets_[term], (whole + first) * static_cast<std::int32_t>(sizeof(Floats)));
    store(fractions_[term], positions - to_floats(whole));
  }

  [[gnu::always_inline]] void add(std::size_t terms, const Floats* samples,
                                  Floats (&sums)[float_lanes]) const {
    asm("" : "+r"(samples));  // Or g++ adds up its parts again for each term.
    for (std::size_t term = 0; term < terms; ++term) {
#pragma GCC unroll 16
      for (std::size_t n = 0; n < float_lanes; ++n) {
        const auto* low =
            reinterpret_cast<const Floats*>(reinterpret_cast<const char*>(samples) + offsets_[term][n]);
        sums[n] = add_between(sums[n], low[0], low[1], spread_by_load(fractions_[term][n]));
      }
    }
  }

 private:
  /// In bytes, which saves a shift for each.
  alignas(Floats) std::int32_t offsets_[most_terms][float_lanes];
  alignas(Floats) float fractions_[most_terms][float_lanes];
};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
