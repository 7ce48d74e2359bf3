#pragma once

#include <array>
#include <cstddef>

namespace sinoflow {

/// The processor time that the calling thread has had. It stands still while the thread waits for a core or
/// the disk, so a few cores can trace a plan for many threads.
double thread_seconds();

/// How well some work divides among threads. Times are processor time.
struct Parallelism {
  static constexpr std::array<std::size_t, 2> modelled_threads{32, 128};

  /// Outside loops, and in loops of one task.
  double serial_seconds = 0;
  /// In the tasks of the other loops.
  double parallel_seconds = 0;
  std::size_t loops = 0;
  std::size_t tasks = 0;
  /// What those loops would take on each of `modelled_threads`, if memory and waking threads cost nothing.
  std::array<double, modelled_threads.size()> modelled_loop_seconds{};

  void add_loop(std::size_t task_count, double seconds, double longest_task);
  Parallelism& operator+=(const Parallelism& other);

  double seconds() const { return serial_seconds + parallel_seconds; }
  double modelled_seconds(std::size_t model) const { return serial_seconds + modelled_loop_seconds[model]; }
};

/// While it lives, the time of its thread and of the loops that this starts goes to `account`. A trace made
/// within another takes over until it ends. Without an account it does nothing.
class LoopTrace {
 public:
  explicit LoopTrace(Parallelism* account);
  LoopTrace(const LoopTrace&) = delete;
  LoopTrace& operator=(const LoopTrace&) = delete;
  ~LoopTrace();

  /// That of the calling thread, or null.
  static Parallelism* current_account();

 private:
  Parallelism* account_;
  Parallelism* outer_ = nullptr;
};

}  // namespace sinoflow
