#include "methods/lines/line_kernels.hpp"

#include "methods/simd/logarithm.hpp"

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
inline Ints first_lanes(std::size_t count) {
  Ints index{};
  for (std::size_t lane = 0; lane < width; ++lane) index[lane] = static_cast<std::int32_t>(lane);
  return index < static_cast<std::int32_t>(count);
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
  BoundCounts counts;
  for (std::size_t lane = 0; lane < width; ++lane) {
    counts.upper += at_upper[lane];
    counts.lower += at_lower[lane];
  }
  return counts;
}

void minus_log_line(const float* input, float* output, std::size_t count) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    put(output + x, minus_log(get(input + x)));
  });
}

LineSummary summarise(const float* input, std::size_t count) {
  Floats low = finite_or_zero<AllLanes>(broadcast(input[0]));
  Floats high = low;
  Vector<double, width> sums{};
  along_line(count, [&](std::size_t x, std::size_t present, auto get, auto /*put*/) {
    const Floats v = finite_or_zero<AllLanes>(get(input + x));
    low = first_lanes(present) ? minimum(v, low) : low;
    high = first_lanes(present) ? maximum(v, high) : high;
    sums += __builtin_convertvector(v, Vector<double, width>);
  });
  LineSummary summary{low[0], high[0], 0};
  for (std::size_t lane = 0; lane < width; ++lane) {
    summary.minimum = minimum(low[lane], summary.minimum);
    summary.maximum = maximum(high[lane], summary.maximum);
    summary.sum += sums[lane];
  }
  return summary;
}

template <class T>
void rescale(const float* input, T* output, std::size_t count, const Rescaling& rescaling) {
  constexpr std::size_t half = lanes<double>;
  using Doubles = Vector<double>;
  using Whole = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::int32_t>, half>;
  const Rescaling r = rescaling;
  const auto convert = [&](Vector<float, half> values) {
    const Whole whole = __builtin_convertvector(r.of(__builtin_convertvector(values, Doubles)), Whole);
    return __builtin_convertvector(whole, Vector<T, half>);
  };
  std::size_t x = 0;
  for (; x + half <= count; x += half) store(output + x, convert(load<float, half>(input + x)));
  for (; x < count; ++x) output[x] = convert(input[x] - Vector<float, half>{})[0];
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const LineKernels& kernels_for<LineKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr LineKernels table{correct,
                                     minus_log_line,
                                     summarise,
                                     rescale<std::uint8_t>,
                                     rescale<std::uint16_t>,
                                     rescale<std::uint32_t>};
  return table;
}

}  // namespace sinoflow
