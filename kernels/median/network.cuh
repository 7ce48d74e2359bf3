// A kernel cannot read the host's constants, so a network becomes a type, and each of its slots a register.
#pragma once

#include <utility>

#include "kernels/median/network.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {
namespace network_detail {

template <std::size_t a, std::size_t b, std::size_t low, std::size_t high>
struct ComparatorAt {
  template <class Key>
  static __device__ __forceinline__ bool run(Key* slots) {
    const Key first = slots[a];
    const Key second = slots[b];
    slots[low] = first < second ? first : second;
    slots[high] = first < second ? second : first;
    return true;
  }
};

template <std::size_t input_count, std::size_t slot_count, class Outputs, class... Steps>
struct Program;

template <std::size_t input_count, std::size_t slot_count, std::size_t... output, class... Steps>
struct Program<input_count, slot_count, std::index_sequence<output...>, Steps...> {
  /// `outputs` may be `inputs`.
  template <class Key>
  static __device__ __forceinline__ void run(const Key* inputs, Key* outputs) {
    Key slots[slot_count];
#pragma unroll
    for (std::size_t index = 0; index < input_count; ++index) slots[index] = inputs[index];
    // A list, since a fold over so many would be nested too deeply for some compilers.
    [[maybe_unused]] const bool in_order[] = {Steps::run(slots)...};
    ((*outputs++ = slots[output]), ...);
  }
};

template <const auto& network, class Steps, class Outputs>
struct Translation;

template <const auto& network, std::size_t... step, std::size_t... output>
struct Translation<network, std::index_sequence<step...>, std::index_sequence<output...>> {
  using Type =
      Program<network.input_count, network.slot_count, std::index_sequence<network.outputs.slots[output]...>,
              ComparatorAt<network.comparators[step].a, network.comparators[step].b,
                           network.comparators[step].low, network.comparators[step].high>...>;
};

}  // namespace network_detail

/// Has `run(inputs, outputs)`. Name it outside of device code.
template <const auto& network>
using InRegisters =
    typename network_detail::Translation<network, std::make_index_sequence<network.comparator_count>,
                                         std::make_index_sequence<network.outputs.size>>::Type;

}  // namespace sinoflow::inline kernels
