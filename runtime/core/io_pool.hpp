// The threads under every source and sink, which keep many requests to the storage in flight.
#pragma once

#include <functional>
#include <memory>

#include "runtime/core/function_ref.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline runtime {

/// How much of one loop over requests or chunks may go on at once.
struct IoLimits {
  /// The tasks that may compute or copy.
  std::size_t cores = 1;
  /// The further ones that may wait for the storage meanwhile.
  std::size_t waiting = 0;
  /// The mappings through which one result in tmpfs is written. With none, it is written like any file.
  std::size_t mappings = 0;

  /// Enough for a store with a round trip of 10 ms and streams of 20 MB/s to give 1 GB/s.
  static constexpr std::size_t most_waiting = 62;
  /// A thread's touched stack, and what the allocator keeps for it.
  static constexpr Bytes bytes_per_thread = 64_KiB;
  /// What a reader or writer may lease for each waiting task.
  static constexpr Bytes staging_per_request = 1_MiB;
  static constexpr Bytes largest_mapping = 16_MiB;

  std::size_t streams() const { return cores + waiting; }
  Bytes thread_bytes() const { return (streams() - 1) * bytes_per_thread; }
  /// The tasks that get memory, where each needs `cost`.
  std::size_t lanes_for(Bytes cost) const {
    return cores + (cost <= staging_per_request ? waiting : waiting * staging_per_request / cost);
  }
  /// What is mapped while slices of that size are written, or 0 where they are too small to gain from it.
  Bytes mapped_bytes(Bytes slice) const {
    return slice < 1_MiB ? 0 : mappings * round_up(std::min(slice, largest_mapping), 64_KiB);
  }
};

/// Runs the loops of `io::for_each` that start on the thread that made it, on a thread that has joined it, or
/// within its own tasks. Its threads start only when a task is ready and none is idle, so a scan in the page
/// cache needs no more of them than there are cores.
class IoPool {
 public:
  struct State;

  /// The calling thread uses `pool` for as long as this lives. Null means none.
  class Membership {
   public:
    explicit Membership(State* pool);
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;
    ~Membership();

   private:
    State* outer_;
  };

  /// `wants_to_stop` is called between tasks, and true ends the loop with Interrupted.
  explicit IoPool(IoLimits limits, std::function<bool()> wants_to_stop = {});
  ~IoPool();

  /// The calling thread's, for a thread that it starts.
  static State* current();
  bool has_started_threads() const;

 private:
  std::unique_ptr<State> state_;
  Membership membership_;
};

namespace io {

struct Loop;

/// Those of the calling thread's pool. Without one, all goes one at a time.
IoLimits limits();

/// For a task that waits long: throws Interrupted where the pool has been told to stop.
void throw_if_stopped();

/// Runs `task(index, lane)` for each index below `tasks`. They start in order and end in any. `lane` is below
/// `lanes`, and no two unfinished tasks have the same. After an exception no further task starts, and that of
/// the lowest index is passed on once all have ended. Loops may nest.
void for_each(std::size_t tasks, std::size_t lanes, FunctionRef<void(std::size_t, std::size_t)> task);
/// For tasks that need no memory of their own.
void for_each(std::size_t tasks, FunctionRef<void(std::size_t)> task);
/// Runs the two side by side, as far as a thread is free.
void both(FunctionRef<void()> first, FunctionRef<void()> second);

/// The size of the requests in which `total` bytes fill all streams. It is a multiple of `io_alignment`.
Bytes request_size(Bytes total);
/// Runs `request(run, part)` for each part of up to `largest` bytes of `runs` runs of `size` bytes.
void for_each_request(std::size_t runs, Bytes size, Bytes largest,
                      FunctionRef<void(std::size_t, Range)> request);

/// Surrounds a call that waits for the storage: meanwhile the task's core goes to another. It keeps `errno`.
///
/// Take it before a lock that other tasks may want, and not under one: they would wait for the lock while
/// they hold the cores.
class Wait {
 public:
  Wait();
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

 private:
  Loop* loop_;
};

}  // namespace io
}  // namespace sinoflow::inline runtime
