#include "kernels/lines/linear_kernels.hpp"

#include "kernels/lines/line_transform.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

/// For `vectors` of them from column `x` on.
template <std::size_t vectors>
[[gnu::always_inline]] inline void add_vectors(const float* const* lines, const float* weights,
                                               std::size_t count, float* sums, std::size_t x) {
  Floats totals[vectors]{};
  for (std::size_t line = 0; line < count; ++line) {
    const Floats weight = broadcast(weights[line]);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < vectors; ++i) {
      totals[i] = multiply_add(load(lines[line] + x + i * width), weight, totals[i]);
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < vectors; ++i) store(sums + x + i * width, totals[i]);
}

void weighted_sum(const float* const* lines, const float* weights, std::size_t count, float* sums,
                  std::size_t columns) {
  constexpr std::size_t chains = 8;  // Enough to hide the latency of each.
  std::size_t x = 0;
  for (; x + chains * width <= columns; x += chains * width)
    add_vectors<chains>(lines, weights, count, sums, x);
  for (; x + width <= columns; x += width) add_vectors<1>(lines, weights, count, sums, x);
  if (x == columns) return;
  Floats total{};
  for (std::size_t line = 0; line < count; ++line) {
    total = multiply_add(load_first(lines[line] + x, columns - x), broadcast(weights[line]), total);
  }
  store_first(sums + x, total, columns - x);
}

// The compiler makes vectors of the plain loops.

void deinterleave(const float* __restrict values, std::size_t pairs, float* __restrict even,
                  float* __restrict odd) {
  for (std::size_t i = 0; i < pairs; ++i) {
    even[i] = values[2 * i];
    odd[i] = values[2 * i + 1];
  }
}

void interleave(const float* __restrict even, const float* __restrict odd, std::size_t pairs,
                float* __restrict values) {
  for (std::size_t i = 0; i < pairs; ++i) {
    values[2 * i] = even[i];
    values[2 * i + 1] = odd[i];
  }
}

float multiply_shifted(float* values, const float* first, const float* second, std::size_t count) {
  Floats least = broadcast(__builtin_inff());
  std::size_t x = 0;
  for (; x + width <= count; x += width) {
    const Floats products = (load(values + x) + load(first + x)) * (load(values + x) + load(second + x));
    store(values + x, products);
    least = minimum(products, least);
  }
  float result = least[0];
  for (std::size_t lane = 1; lane < width; ++lane) result = minimum(float{least[lane]}, result);
  for (; x < count; ++x) {
    values[x] = (values[x] + first[x]) * (values[x] + second[x]);
    result = minimum(values[x], result);
  }
  return result;
}

void take_roots(float* values, std::size_t count, float offset) {
  for (std::size_t x = 0; x < count; ++x) values[x] = __builtin_sqrtf(values[x] + offset);
}

void scale_by_quotients(float* values, const float* dividends, const float* divisors, std::size_t count,
                        float factor) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    const Floats divisor = get(divisors + x);
    put(values + x,
        get(values + x) * factor * (divisor == 0 ? broadcast(1.0F) : get(dividends + x) / divisor));
  });
}

}  // namespace

template <>
constinit const LinearKernels Target::table<LinearKernels>{
    weighted_sum, deinterleave, interleave, multiply_shifted, take_roots, scale_by_quotients};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
