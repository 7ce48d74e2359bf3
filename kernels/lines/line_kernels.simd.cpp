#include "kernels/lines/line_kernels.hpp"

#include "kernels/simd/logarithm.hpp"
#include "kernels/simd/order_keys.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

/// Calls `step(x, count, get, put)` along a line, with loads and stores that stop at its end.
template <class Step>
[[gnu::always_inline]] inline void along_line(std::size_t count, Step step) {
  std::size_t x = 0;
  for (; x + width <= count; x += width) {
    step(
        x, width, [](const float* from) { return load(from); }, [](float* to, Floats v) { store(to, v); });
  }
  const std::size_t rest = count - x;
  if (rest == 0) return;
  step(
      x, rest, [rest](const float* from) { return load_first(from, rest); },
      [rest](float* to, Floats v) { store_first(to, v, rest); });
}

/// All bits set in the first `count` lanes.
inline Ints first_lanes(std::size_t count) { return lane_numbers() < static_cast<std::int32_t>(count); }

inline std::size_t sum_of_lanes(Ints counts) {
  std::size_t sum = 0;
  for (std::size_t lane = 0; lane < width; ++lane) sum += counts[lane];
  return sum;
}

BoundCounts correct(const float* input, const float* dark, const float* flat, float* output,
                    std::size_t count, const Correction& correction) {
  const Correction c = correction;  // A copy, which the stores cannot alias.
  Ints at_upper{};
  Ints at_lower{};
  along_line(count, [&](std::size_t x, std::size_t present, auto get, auto put) {
    const Floats v = c.of<AllLanes>(get(input + x), get(dark + x), get(flat + x));
    at_upper -= (v == c.upper) & first_lanes(present);
    at_lower -= (v == c.lower) & first_lanes(present);
    put(output + x, v);
  });
  return {sum_of_lanes(at_upper), sum_of_lanes(at_lower)};
}

std::size_t transmit(const float* input, const float* dark, FlatBlend flat, float* output, std::size_t count,
                     Transmission transmission) {
  Ints unlit{};
  along_line(count, [&](std::size_t x, std::size_t present, auto get, auto put) {
    const Floats value = get(input + x);
    const Floats level = get(dark + x);
    unlit -= (value <= level) & first_lanes(present);
    put(output + x,
        transmission.of<AllLanes>(value, level, flat.of(get(flat.earlier + x), get(flat.later + x))));
  });
  return sum_of_lanes(unlit);
}

void minus_log_line(const float* input, float* output, std::size_t count) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    put(output + x, minus_log(get(input + x)));
  });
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

LineSummary summarise(const float* input, std::size_t count) {
  Floats low = finite_or_zero<AllLanes>(broadcast(input[0]));
  Floats high = low;
  // In halves, as g++ keeps a vector of twice the machine's width in memory.
  Vector<double> front{};
  Vector<double> back{};
  along_line(count, [&](std::size_t x, std::size_t present, auto get, auto /*put*/) {
    const Floats v = finite_or_zero<AllLanes>(get(input + x));
    low = first_lanes(present) ? minimum(v, low) : low;
    high = first_lanes(present) ? maximum(v, high) : high;
    front += widened<0>(v);
    back += widened<1>(v);
  });
  LineSummary summary{low[0], high[0], 0};
  for (std::size_t lane = 0; lane < width; ++lane) {
    summary.minimum = minimum(low[lane], summary.minimum);
    summary.maximum = maximum(high[lane], summary.maximum);
    summary.sum += lane < width / 2 ? front[lane] : back[lane - width / 2];
  }
  return summary;
}

/// `make(values, wholes)` stores a vector's results as 32-bit integers.
template <class Whole, class T, class Make>
[[gnu::always_inline]] inline void make_integers(const float* input, T* output, std::size_t count,
                                                 Make make) {
  constexpr std::size_t piece = 32 * width;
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

template <class T>
void rescale(const float* input, T* output, std::size_t count, const Rescaling& rescaling) {
  using Whole = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::int32_t>;
  using Wholes = Vector<Whole, width / 2>;
  const Rescaling r = rescaling;
  make_integers<Whole>(input, output, count, [&](Floats values, Whole* levels) {
    store(levels, __builtin_convertvector(r.of(widened<0>(values)), Wholes));
    store(levels + width / 2, __builtin_convertvector(r.of(widened<1>(values)), Wholes));
  });
}

void substitute(const float* input, float* output, std::size_t count, Substitution substitution) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    put(output + x, substitution.of<AllLanes>(get(input + x)));
  });
}

void threshold(const float* input, std::uint8_t* output, std::size_t count, Threshold rule) {
  make_integers<std::int32_t>(input, output, count, [&](Floats values, std::int32_t* marks) {
    store(marks, to_ints(rule.of<AllLanes>(values)));
  });
}

void divide(const float* input, float* output, std::size_t count, Ramp ramp) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    const Floats columns = to_floats(lane_numbers() + static_cast<std::int32_t>(x));
    put(output + x, ramp.divide(get(input + x), columns));
  });
}

void float_bins(const float* input, std::uint32_t* bins, std::size_t count) {
  along_line(count, [&](std::size_t x, std::size_t present, auto get, auto /*put*/) {
    const Ints ordered = to_keys(finite_or_zero<AllLanes>(get(input + x)) + 0.0F);
    const Ints found = (ordered >> float_bin_shift) + static_cast<std::int32_t>(float_bin_count / 2);
    __builtin_memcpy(bins + x, &found, present * sizeof(*bins));
  });
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const LineKernels& kernels_for<LineKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr LineKernels table{correct,
                                     transmit,
                                     minus_log_line,
                                     summarise,
                                     rescale<std::uint8_t>,
                                     rescale<std::uint16_t>,
                                     rescale<std::uint32_t>,
                                     substitute,
                                     threshold,
                                     divide,
                                     float_bins};
  return table;
}

}  // namespace sinoflow
