// For *.simd.cpp files alone.
//
// Ranks are taken among integers that order as the values do. Minima of floats would lose NaN and mix up the
// zeros, in a way that depends on the order of the operands, and so on the pattern.
#pragma once

#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

using Shorts = Vector<std::uint16_t>;

inline Shorts to_keys(Shorts values) { return values; }
inline Shorts from_keys(Shorts keys) { return keys; }

inline Ints to_keys(Floats values) {
  const auto bits = reinterpret_cast<Ints>(values);
  return bits ^ ((bits >> 31) & 0x7FFFFFFF);
}

inline Floats from_keys(Ints keys) {
  return reinterpret_cast<Floats>(to_keys(reinterpret_cast<Floats>(keys)));
}

template <class T>
using KeysOf = decltype(to_keys(Vector<T>{}));

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
