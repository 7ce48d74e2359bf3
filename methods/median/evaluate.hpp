// For the host. Kernels have network.cuh.
#pragma once

#include "methods/median/network.hpp"

namespace sinoflow {

/// Runs a constant network as straight code, from `input(index)` to `output(index, value)`.
template <const auto& network, class Input, class Output>
[[gnu::always_inline]] inline void evaluate(Input input, Output output) {
  decltype(input(0)) slots[network.slot_count];
#pragma GCC unroll 128
  for (std::size_t index = 0; index < network.input_count; ++index) slots[index] = input(index);
// Instrumenting each of a thousand unrolled exchanges would take the compiler minutes.
#ifndef SINOFLOW_SANITIZED
#pragma GCC unroll 1024
#endif
  for (std::size_t index = 0; index < network.exchange_count; ++index) {
    const Exchange step = network.exchanges[index];
    const auto a = slots[step.a];
    const auto b = slots[step.b];
    slots[step.low] = a < b ? a : b;
    slots[step.high] = a > b ? a : b;
  }
#pragma GCC unroll 128
  for (std::size_t index = 0; index < network.outputs.size; ++index) {
    output(index, slots[network.outputs.slots[index]]);
  }
}

}  // namespace sinoflow
