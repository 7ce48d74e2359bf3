#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace sinoflow::inline runtime {

/// Polls `is_over` with growing pauses, until it is true. MPI's own waits spin, and would take a core from
/// the workers.
template <class Predicate>
void poll_until(std::chrono::microseconds longest_pause, const Predicate& is_over) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds eager_time(100);
  for (const Clock::time_point start = Clock::now(); !is_over();) {
    if (const Clock::duration waited = Clock::now() - start; waited < eager_time) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, longest_pause));
    }
  }
}

}  // namespace sinoflow::inline runtime
