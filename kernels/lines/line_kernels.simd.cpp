#include "kernels/lines/line_kernels.hpp"

#include "kernels/lines/line_transform.hpp"
#include "kernels/simd/order_keys.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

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

template <>
constinit const LineKernels Target::table<LineKernels>{
    correct, transmit, summarise, transform_line<std::uint16_t, Rescaling>, divide, float_bins};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
