// What a test may ask of the emulated device, and do to it. A program is told the same by its environment:
//
//   SINOFLOW_EMULATED_MEMORY=2G     the memory of each card
//   SINOFLOW_EMULATED_DEVICES=1     how many cards there are, which may be 0
//   SINOFLOW_EMULATED_ORDER=lazy    or hasty
//   SINOFLOW_EMULATED_FAILURE=n     as `fail_call(n)`, or with kernel:n as `fail_kernel(n)`
//   SINOFLOW_EMULATED_ALLOWANCE=0   the host memory that the driver is said to need
//   SINOFLOW_EMULATED_BUSY=n        another program holds half of the memory of card n
//   SINOFLOW_EMULATED_SM=60         with 80 or more, the card has tensor cores, which are slow to emulate
//   SINOFLOW_EMULATED_PACE=n        for benchmarks: as card/pace.hpp says, n times slower than an H100
#pragma once

#include <cstdint>

#include "runtime/core/bytes.hpp"

namespace sinoflow::emulator {

/// Which work runs during a wait. A card may do either, and each shows faults that the other hides.
enum class Order : std::uint8_t {
  /// Only what the wait covers. It shows a read that does not wait for the write before it.
  lazy,
  /// Always the newest work of any stream that may start. It shows a write that does not wait for a read.
  hasty,
};

struct Settings {
  Bytes memory = 2_GiB;
  int devices = 1;
  Order order = Order::lazy;
  int busy_device = -1;
  /// With 0, it is not paced.
  double pace = 0;
  /// The compute capability, times ten.
  int sm = 60;
};

/// Of all cards together. Work counts when it is queued.
struct Counts {
  std::size_t calls = 0;
  /// Kernels, which Thrust's algorithms and cuFFT's transforms count as.
  std::size_t launches = 0;
  Bytes uploaded = 0;
  Bytes uploaded_unpinned = 0;
  Bytes downloaded = 0;
  Bytes downloaded_unpinned = 0;
  Bytes copied_on_device = 0;
  Bytes allocated = 0;
  Bytes peak_allocated = 0;
  Bytes pinned = 0;
  Bytes peak_pinned = 0;
};

Counts counts();
std::size_t events_awaited_by_this_thread();

/// Drops queued work, errors and planted failures, and counts afresh. Memory, streams and events stay.
void reset(const Settings& settings);
/// With the settings of the environment.
void reset();

/// The n-th call from now, counted from 1, finds the card lost, and so do all after it.
void fail_call(std::size_t n);
/// The n-th kernel from now is accepted, and faults when it runs.
void fail_kernel(std::size_t n);

}  // namespace sinoflow::emulator
