// For *.simd.cpp files alone: loops that take a line through a function, a vector at a time.
#pragma once

#include <type_traits>

#include "kernels/simd/logarithm.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Calls `step(x, count, get, put)` along a line, with loads and stores that stop at its end.
template <class Step>
[[gnu::always_inline]] inline void along_line(std::size_t count, Step step) {
  std::size_t x = 0;
  for (; x + float_lanes <= count; x += float_lanes) {
    step(
        x, float_lanes, [](const float* from) { return load(from); },
        [](float* to, Floats v) { store(to, v); });
  }
  const std::size_t rest = count - x;
  if (rest == 0) return;
  step(
      x, rest, [rest](const float* from) { return load_first(from, rest); },
      [rest](float* to, Floats v) { store_first(to, v, rest); });
}

/// The first or the second half of the lanes.
template <int half>
Vector<double> widened(Floats values) {
#if defined(__AVX512F__)
  return _mm512_cvtps_pd(_mm512_extractf32x8_ps(values, half));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm256_extractf128_ps(values, half));
#else
  return Vector<double>{values[2 * half], values[2 * half + 1]};
#endif
}

/// `make(values, wholes)` stores a vector's results as 32-bit integers.
template <class Whole, class T, class Make>
[[gnu::always_inline]] inline void make_integers(const float* input, T* output, std::size_t count,
                                                 Make make) {
  constexpr std::size_t piece = 32 * float_lanes;
  for (std::size_t first = 0; first < count; first += piece) {
    const std::size_t length = minimum(piece, count - first);
    Whole levels[piece];
    along_line(length, [&](std::size_t x, std::size_t, auto get, auto /*put*/) {
      make(get(input + first + x), levels + x);
    });
    // g++ narrows a plain loop with packing instructions, but a vector lane by lane.
    for (std::size_t x = 0; x < length; ++x) output[first + x] = static_cast<T>(levels[x]);
  }
}

/// `functor` is a copy, which the stores cannot alias.
template <class T, class Functor>
void transform_line(const float* input, T* output, std::size_t count, const Functor functor) {
  using Whole = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::int32_t>;
  if constexpr (std::is_same_v<T, float>) {
    along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
      put(output + x, functor.template of<AllLanes>(get(input + x)));
    });
  } else if constexpr (InDoublePrecision<Functor>) {
    using Wholes = Vector<Whole, float_lanes / 2>;
    make_integers<Whole>(input, output, count, [&](Floats values, Whole* levels) {
      store(levels, __builtin_convertvector(functor.of(widened<0>(values)), Wholes));
      store(levels + float_lanes / 2, __builtin_convertvector(functor.of(widened<1>(values)), Wholes));
    });
  } else {
    make_integers<Whole>(input, output, count, [&](Floats values, Whole* levels) {
      store(levels, __builtin_convertvector(functor.template of<AllLanes>(values), Vector<Whole>));
    });
  }
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
