// For *.simd.cpp files alone. Two real lines make one complex signal, so a call of the lane FFT serves twice
// as many lines as it has lanes.
#pragma once

#include "methods/fft/lane_fft.hpp"
#include "methods/recon/slice_geometry.hpp"
#include "methods/simd/logarithm.hpp"
#include "methods/simd/transpose.hpp"

namespace sinoflow::SINOFLOW_ISA {

inline constexpr std::size_t float_lanes = lanes<float>;

/// 0, 1, 2 ...
inline Ints lane_numbers() {
  Ints numbers{};
  for (std::size_t lane = 0; lane < float_lanes; ++lane) numbers[lane] = static_cast<std::int32_t>(lane);
  return numbers;
}

inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

/// Rounds towards zero.
inline Ints to_ints(Floats values) { return __builtin_convertvector(values, Ints); }

/// Fills one part of `data[0 .. padding.length)` with a padded line in each lane. Null lines are zeros.
inline void load_lines(const float* const (&lines)[float_lanes], std::size_t columns,
                       const LinePadding& padding, Complex* data, Floats Complex::*part) {
  Ints is_present{};
  for (std::size_t lane = 0; lane < float_lanes; ++lane) is_present[lane] = lines[lane] == nullptr ? 0 : -1;

  Complex* const detector = data + padding.before;
  Floats square[float_lanes];
  std::size_t x = 0;
  for (; x + float_lanes <= columns; x += float_lanes) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      square[lane] = lines[lane] == nullptr ? Floats{} : load(lines[lane] + x);
    }
    transpose(square);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < float_lanes; ++i) detector[x + i].*part = square[i];
  }
  for (; x < columns; ++x) {
    Floats values{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (lines[lane] != nullptr) values[lane] = lines[lane][x];
    }
    detector[x].*part = values;
  }
  if (padding.minus_log) {
    for (x = 0; x < columns; ++x) detector[x].*part = is_present ? minus_log(detector[x].*part) : Floats{};
  }

  const Floats left = padding.repeats_edges ? detector[0].*part : Floats{};
  const Floats right = padding.repeats_edges ? detector[columns - 1].*part : Floats{};
  const auto extend = [=](Floats edge, Complex* end, std::ptrdiff_t way, std::size_t samples) {
    const auto count = static_cast<int>(samples);
    const auto reached = static_cast<int>(minimum(samples, padding.reach));
    int distance = 1;
    for (; padding.fades && distance <= reached; ++distance)
      end[way * distance].*part = edge * padding.edge_share(distance);
    for (; distance <= reached; ++distance) end[way * distance].*part = edge;
    for (; distance <= count; ++distance) end[way * distance].*part = Floats{};
  };
  extend(left, detector, -1, padding.before);
  extend(right, detector + columns - 1, 1, padding.length - padding.before - columns);
}

/// Writes `column(x)`, for each x below `columns`, to one line for each lane. Null lines are left out.
/// Aligned lines go past the cache: end the task with `end_streaming`.
template <class Column>
[[gnu::always_inline]] inline void store_lines(float* const (&lines)[float_lanes], std::size_t columns,
                                               Column column) {
  bool can_stream = true;
  for (const float* line : lines) {
    can_stream = can_stream && line != nullptr && reinterpret_cast<std::uintptr_t>(line) % vector_bytes == 0;
  }
  // Narrower vectors would leave more cache lines half written than the processor can combine.
  can_stream = can_stream && vector_bytes == cache_line;

  std::size_t x = 0;
  for (; x + float_lanes <= columns; x += float_lanes) {
    Floats square[float_lanes];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < float_lanes; ++i) square[i] = column(x + i);
    transpose(square);
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (can_stream) {
        stream(lines[lane] + x, square[lane]);
      } else if (lines[lane] != nullptr) {
        store(lines[lane] + x, square[lane]);
      }
    }
  }
  for (; x < columns; ++x) {
    const Floats values = column(x);
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (lines[lane] != nullptr) lines[lane][x] = values[lane];
    }
  }
}

}  // namespace sinoflow::SINOFLOW_ISA
