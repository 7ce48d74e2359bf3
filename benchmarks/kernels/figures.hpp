// Counters in the units in which speeds are usually quoted.
#pragma once

#include <benchmark/benchmark.h>

namespace sinoflow::testing {

/// The time for each of an iteration's `count` things.
inline benchmark::Counter time_for_each(std::size_t count) {
  return {static_cast<double>(count),
          benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

/// Things per second, of which an iteration does `count`.
inline benchmark::Counter rate_of(std::size_t count) {
  return {static_cast<double>(count), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace sinoflow::testing
