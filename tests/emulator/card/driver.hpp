#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "tests/emulator/card/failure.hpp"
#include "tests/emulator/card/memory.hpp"
#include "tests/emulator/card/queues.hpp"
#include "tests/emulator/control.hpp"

namespace sinoflow::emulator {

struct EventState {
  int device = 0;
  bool is_timed = true;
  Mark mark;
  /// Set when it passes.
  std::shared_ptr<double> seconds;
};

/// All state of the emulated cards. It is reached through `call`, one thread at a time.
struct Driver {
  Settings settings;
  Counts counts;
  CardMemory memory;
  Queues queues;
  std::map<const std::byte*, Bytes> pinned;
  std::map<cudaStream_t, std::shared_ptr<Queue>> streams;
  std::map<cudaEvent_t, EventState> events;
  /// The dynamic shared memory of the kernels that have asked for theirs.
  std::map<const void*, Bytes> allowed_shared;

  /// Once there is one, every call returns it.
  std::optional<Failure> sticky;
  // In terms of `counts`, and 0 for none.
  std::size_t failing_call = 0;
  std::size_t failing_launch = 0;

  /// Handles are never used twice, so a stale one is always known.
  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(++handles_);
  }

  /// By this program and others.
  Bytes used_on(int device) const {
    return memory.used(device) + (device == settings.busy_device ? settings.memory / 2 : 0);
  }
  /// In the paced mode, for work that an H100 does in so many seconds.
  void take_time(Queue& queue, double seconds) const;

  // These throw Failure.
  const std::shared_ptr<Queue>& queue_of(cudaStream_t stream) const;
  EventState& state_of(cudaEvent_t event);
  void queue_launch(cudaStream_t stream, Work work);
  void wait_for(const Mark& mark);
  /// For what is about to be given up. `what` continues "work is still queued for".
  void expect_unused(std::span<const std::byte> bytes, const char* what);
  /// Makes it sticky, and drops all work.
  void lose_card(const Failure& failure);

 private:
  std::uintptr_t handles_ = 0;
};

bool is_paced();

/// Of the calling thread.
int& current_device();

using Action = std::function<void(Driver&)>;

/// One call of the API. It does nothing once there is a sticky error.
cudaError_t call(const Action& action);
/// One that gives something up, and so acts even then.
cudaError_t releasing_call(const Action& action);

}  // namespace sinoflow::emulator
