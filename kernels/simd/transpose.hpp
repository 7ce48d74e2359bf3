// For *.simd.cpp files alone.
#pragma once

#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace transpose_detail {

/// The first or second halves of two vectors, `depth` lanes at a time in turn.
template <std::size_t depth, std::size_t half, class V, std::size_t... lane>
inline V zip(V a, V b, std::index_sequence<lane...> /*lanes*/) {
  constexpr std::size_t count = sizeof...(lane);
  return __builtin_shufflevector(
      a, b, (lane / depth % 2 * count + half * count / 2 + lane / depth / 2 * depth + lane % depth)...);
}

}  // namespace transpose_detail

/// Transposes a square in registers. Its entries are groups of `depth` values of 32 bits.
template <std::size_t depth = 1, class V>
[[gnu::always_inline]] inline void transpose(V (&square)[float_lanes / depth]) {
  constexpr std::size_t side = float_lanes / depth;
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (depth == 1) {
    // AVX2 has no shuffle of two whole vectors, so work within the 128-bit halves first.
    V pairs[8];
    V quads[8];
    for (std::size_t i = 0; i < 8; i += 2) {
      pairs[i] = __builtin_shufflevector(square[i], square[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
      pairs[i + 1] = __builtin_shufflevector(square[i], square[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (std::size_t i = 0; i < 8; i += 4) {
      for (std::size_t j = 0; j < 2; ++j) {
        quads[i + 2 * j] = __builtin_shufflevector(pairs[i + j], pairs[i + j + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        quads[i + 2 * j + 1] =
            __builtin_shufflevector(pairs[i + j], pairs[i + j + 2], 2, 3, 10, 11, 6, 7, 14, 15);
      }
    }
    for (std::size_t i = 0; i < side / 2; ++i) {
      square[i] = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
      square[i + 4] = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
    return;
  }
#endif
#pragma GCC unroll 4
  for (std::size_t round = 1; round < side; round *= 2) {
    V zipped[side];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < side / 2; ++i) {
      constexpr auto each_lane = std::make_index_sequence<float_lanes>();
      zipped[2 * i] = transpose_detail::zip<depth, 0>(square[i], square[i + side / 2], each_lane);
      zipped[2 * i + 1] = transpose_detail::zip<depth, 1>(square[i], square[i + side / 2], each_lane);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < side; ++i) square[i] = zipped[i];
  }
}

/// Writes `row(i)`, for each i, as lane i of the vectors `column(0)`, `column(1)` and so on.
template <class Row, class Column>
[[gnu::always_inline]] inline void transpose_between(Row row, Column column) {
  Floats square[lanes<float>];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lanes<float>; ++i) square[i] = row(i);
  transpose(square);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lanes<float>; ++i) column(i) = square[i];
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
