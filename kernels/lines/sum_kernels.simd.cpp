#include "kernels/lines/sum_kernels.hpp"

#include "kernels/simd/vector.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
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

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const SumKernels& kernels_for<SumKernels, Isa::SINOFLOW_ISA>() {
  static constexpr SumKernels table{SINOFLOW_ISA::weighted_sum};
  return table;
}

}  // namespace sinoflow
