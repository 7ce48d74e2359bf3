#include "methods/stripes/linear/linear_kernels.hpp"

#include "kernels/simd/vector.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

// The compiler makes vectors of the plain loops.

void deal(const float* __restrict values, std::size_t pairs, float* __restrict even, float* __restrict odd) {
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
  const auto scaled = [factor](Floats value, Floats dividend, Floats divisor) {
    return value * factor * (divisor == 0 ? broadcast(1.0F) : dividend / divisor);
  };
  std::size_t x = 0;
  for (; x + width <= count; x += width) {
    store(values + x, scaled(load(values + x), load(dividends + x), load(divisors + x)));
  }
  const std::size_t rest = count - x;
  store_first(
      values + x,
      scaled(load_first(values + x, rest), load_first(dividends + x, rest), load_first(divisors + x, rest)),
      rest);
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const LinearKernels& kernels_for<LinearKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr LinearKernels table{deal, interleave, multiply_shifted, take_roots, scale_by_quotients};
  return table;
}

}  // namespace sinoflow
