// For the host. Kernels have network.cuh.
#pragma once

#include <utility>

#include "kernels/median/network.hpp"

namespace sinoflow::inline kernels {

namespace evaluate_detail {

/// The inputs in the order in which the comparators first read them. Those that none reads come last.
template <std::size_t count>
struct InputOrder {
  std::size_t input[count];
  /// The exchange that reads it, and one more for the end.
  std::size_t exchange[count + 1];
};

template <const auto& network>
inline constexpr auto order_of = [] {
  InputOrder<network.input_count> order{};
  bool present[network.slot_count]{};
  std::size_t count = 0;
  const auto need = [&](std::size_t slot, std::size_t exchange) {
    if (slot >= network.input_count || present[slot]) return;
    present[slot] = true;
    order.input[count] = slot;
    order.exchange[count++] = exchange;
  };
  for (std::size_t index = 0; index < network.comparator_count; ++index) {
    need(network.comparators[index].a, index);
    need(network.comparators[index].b, index);
  }
  for (std::size_t slot = 0; slot < network.input_count; ++slot) need(slot, network.comparator_count);
  order.exchange[count] = network.comparator_count;
  return order;
}();

/// Takes one input, and runs the comparators up to the first that needs another.
template <const auto& network, std::size_t arrival, class Value, class Input>
[[gnu::always_inline]] inline void advance(Value* slots, Input& input) {
  constexpr std::size_t slot = order_of<network>.input[arrival];
  constexpr std::size_t begin = order_of<network>.exchange[arrival];
  constexpr std::size_t end = order_of<network>.exchange[arrival + 1];
  slots[slot] = input(slot);
// Instrumenting each of a thousand unrolled comparators would take the compiler minutes.
#ifndef SINOFLOW_SANITIZED
#pragma GCC unroll 1024
#endif
  for (std::size_t index = begin; index != end; ++index) {
    const Comparator step = network.comparators[index];
    const Value a = slots[step.a];
    const Value b = slots[step.b];
    slots[step.low] = a < b ? a : b;
    slots[step.high] = a > b ? a : b;
  }
}

template <const auto& network, class Value, class Input, std::size_t... arrival>
[[gnu::always_inline]] inline void run(Value* slots, Input& input, std::index_sequence<arrival...> /*all*/) {
  (advance<network, arrival>(slots, input), ...);
}

}  // namespace evaluate_detail

/// Runs a constant network as straight code, from `input(index)` to `output(index, value)`. Each input is
/// taken when it is first needed: that spills fewer registers, and spreads the waits for memory.
template <const auto& network, class Input, class Output>
[[gnu::always_inline]] inline void evaluate(Input input, Output output) {
  decltype(input(0)) slots[network.slot_count];
  evaluate_detail::run<network>(slots, input, std::make_index_sequence<network.input_count>());
#pragma GCC unroll 128
  for (std::size_t index = 0; index < network.outputs.size; ++index) {
    output(index, slots[network.outputs.slots[index]]);
  }
}

}  // namespace sinoflow::inline kernels
