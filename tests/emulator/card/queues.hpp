#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tests/emulator/control.hpp"

namespace sinoflow::emulator {

struct Queue;

/// The point in a queue after its first `count` pieces of work.
struct Mark {
  std::shared_ptr<Queue> queue;
  std::size_t count = 0;

  bool has_passed() const;
};

struct Work {
  /// Throws Failure.
  std::function<void()> run;
  /// Places in the memory and objects that it needs.
  std::vector<const void*> uses;
  /// It starts only after this.
  Mark after;
  std::size_t serial = 0;
};

struct Queue {
  int device = 0;
  std::deque<Work> pending;
  std::size_t done = 0;
  /// In the paced mode.
  double busy_until = 0;
};

/// The work of all streams, which runs only while someone waits.
class Queues {
 public:
  std::shared_ptr<Queue> make(int device);
  void push(Queue& queue, Work work);

  static Mark end_of(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->done + queue->pending.size()};
  }
  /// The newest first, since they are the likeliest to overtake what they should have waited for.
  std::vector<Mark> ends(int device) const;

  /// Throws the Failure of any work.
  void run_until(const Mark& mark, Order order);
  bool has_work_using(std::span<const std::byte> memory) const;
  void drop_all();

 private:
  Queue& newest_ready() const;

  std::vector<std::shared_ptr<Queue>> queues_;
  std::size_t pushed_ = 0;
};

}  // namespace sinoflow::emulator
