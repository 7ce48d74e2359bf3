// For *.simd.cpp files alone. Two real lines make one complex signal, so a call of the lane FFT serves twice
// as many lines as it has lanes.
#pragma once

#include "kernels/fft/lane_fft.hpp"
#include "kernels/projectors/slice_geometry.hpp"
#include "kernels/simd/logarithm.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Fills one part of `data[0 .. padding.length)` with a padded line in each lane. Null lines are zeros.
inline void load_lines(const float* const (&lines)[float_lanes], std::size_t columns,
                       const LinePadding& padding, Complex* data, Floats Complex::*part) {
  Complex* const detector = data + padding.before;
  std::size_t x = 0;
  for (; x + float_lanes <= columns; x += float_lanes) {
    transpose_between([&](std::size_t i) { return lines[i] == nullptr ? Floats{} : load(lines[i] + x); },
                      [&](std::size_t i) -> Floats& { return detector[x + i].*part; });
  }
  for (; x < columns; ++x) {
    Floats values{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (lines[lane] != nullptr) values[lane] = lines[lane][x];
    }
    detector[x].*part = values;
  }
  if (padding.minus_log) {
    // A null line has no logarithm either.
    for (x = 0; x < columns; ++x) detector[x].*part = finite_or_zero<AllLanes>(minus_log(detector[x].*part));
  }

  if (padding.mirrors) {
    for (x = columns; x < padding.length; ++x)
      data[x].*part = data[padding.mirrored(static_cast<int>(x), static_cast<int>(columns))].*part;
    return;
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

/// Writes the real part of `column(x)`, for each x below `columns`, to `lines[0]`, a line for each lane, and
/// the imaginary part to `lines[1]`. Null lines are left out. Aligned lines go past the cache: end the task
/// with `end_streaming`.
template <class Column>
[[gnu::always_inline]] inline void store_line_pairs(float* const (&lines)[2][float_lanes],
                                                    std::size_t columns, Column column) {
  bool can_stream = true;
  for (const auto& of_part : lines) {
    for (const float* line : of_part)
      can_stream = can_stream && line != nullptr && reinterpret_cast<std::uintptr_t>(line) % cache_line == 0;
  }

  // Each cache line is written whole before the next, since the processor can combine only a few at once.
  constexpr std::size_t side_by_side = cache_line / vector_bytes;
  constexpr std::size_t at_once = side_by_side * float_lanes;
  std::size_t x = 0;
  for (; x + at_once <= columns; x += at_once) {
    Floats squares[2][side_by_side][float_lanes];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < at_once; ++i) {
      const Complex values = column(x + i);
      squares[0][i / float_lanes][i % float_lanes] = values.re;
      squares[1][i / float_lanes][i % float_lanes] = values.im;
    }
    for (std::size_t part = 0; part < 2; ++part) {
      for (auto& square : squares[part]) transpose(square);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < at_once; ++i) {
        float* const line = lines[part][i / side_by_side];
        const Floats values = squares[part][i % side_by_side][i / side_by_side];
        if (can_stream) {
          stream(line + x + i % side_by_side * float_lanes, values);
        } else if (line != nullptr) {
          store(line + x + i % side_by_side * float_lanes, values);
        }
      }
    }
  }
  for (; x < columns; ++x) {
    const Complex values = column(x);
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (lines[0][lane] != nullptr) lines[0][lane][x] = values.re[lane];
      if (lines[1][lane] != nullptr) lines[1][lane][x] = values.im[lane];
    }
  }
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
