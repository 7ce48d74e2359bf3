#include "benchmarks/machine/peak_kernels.hpp"

#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

// Enough to hide a latency of 5 cycles on two units, and few enough for 16 registers.
constexpr std::size_t chains = 12;
constexpr std::size_t rounds = 10'000;

template <std::size_t... chain>
float run_chains(float factor, std::index_sequence<chain...> /*chains*/) {
  const Floats factors = broadcast(factor);
  return [factors](auto... values) {
    for (std::size_t round = 0; round < rounds; ++round)
      ((values = multiply_add(values, factors, factors)), ...);
    const Floats sums = (values + ...);
    float sum = 0;
    for (std::size_t lane = 0; lane < lanes<float>; ++lane) sum += sums[lane];
    return sum;
  }(broadcast(static_cast<float>(chain))...);
}

float multiply_add_in_registers(float factor) {
  return run_chains(factor, std::make_index_sequence<chains>{});
}

}  // namespace

template <>
constinit const PeakKernels Target::table<PeakKernels>{chains * rounds * lanes<float>,
                                                       multiply_add_in_registers};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
