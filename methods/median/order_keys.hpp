// For *.simd.cpp files alone.
//
// Ranks are taken among integers that order as the values do. Minima of floats would lose NaN and mix up the
// zeros, in a way that depends on the order of the operands, and so on the pattern.
#pragma once

#include "methods/simd/vector.hpp"

namespace sinoflow::SINOFLOW_ISA {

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

/// Whether any lane is not zero.
template <class V>
inline bool any(V mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(reinterpret_cast<__m512i>(mask), reinterpret_cast<__m512i>(mask)) != 0;
#elif defined(__AVX2__)
  return _mm256_testz_si256(reinterpret_cast<__m256i>(mask), reinterpret_cast<__m256i>(mask)) == 0;
#else
  const auto words = reinterpret_cast<Vector<std::uint64_t> >(mask);
  return (words[0] | words[1]) != 0;
#endif
}

}  // namespace sinoflow::SINOFLOW_ISA
