#include "runtime/core/io_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/core/error.hpp"

namespace sinoflow::inline runtime {

/// The pool's mutex guards all of it.
struct io::Loop {
  IoPool::State& pool;
  FunctionRef<void(std::size_t, std::size_t)> task;
  /// Those that have not started.
  Range tasks;
  /// The one that was last used comes last, since its memory is in the cache.
  std::vector<std::size_t> free_lanes;
  std::size_t unfinished = 0;
  /// Of those: the ones that have a core, and the ones that want theirs back.
  std::size_t running = 0;
  std::size_t resuming = 0;
  bool is_caller_idle = false;
  std::exception_ptr failure;
  std::size_t failed_task = 0;
  std::condition_variable caller_wakes;
  std::condition_variable core_is_free;
};

namespace {

thread_local IoPool::State* current_pool = nullptr;
/// The loop of which the calling thread holds a core.
thread_local io::Loop* current_loop = nullptr;

}  // namespace

struct IoPool::State {
  using Lock = std::unique_lock<std::mutex>;

  State(IoLimits given, std::function<bool()> stop) : limits(given), wants_to_stop(std::move(stop)) {
    threads.reserve(limits.streams() - 1);
  }

  ~State() {
    Lock lock(mutex);
    is_closing = true;
    lock.unlock();
    has_work.notify_all();
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  }

  bool can_start(const io::Loop& loop) const {
    return !loop.tasks.empty() && !loop.free_lanes.empty() && loop.running + loop.resuming < limits.cores;
  }

  /// A loop of one or two tasks ends soon anyway, and what it writes is then kept.
  void stop_if_asked(std::size_t task) const {
    if (task > 1 && wants_to_stop && wants_to_stop()) throw Interrupted();
  }

  /// Finds a thread for the loop's next task, if that can start.
  void offer(io::Loop& loop) {
    if (!can_start(loop)) return;
    if (std::exchange(loop.is_caller_idle, false)) return loop.caller_wakes.notify_one();
    // Each that comes makes the next offer.
    if (coming >= limits.cores) return;
    if (idle > 0) {
      --idle;
      ++woken;
      ++coming;
      has_work.notify_one();
    } else if (threads.size() + 1 < limits.streams()) {
      start_thread();
    }
  }

  /// Where the system refuses it, the loop's caller does the work.
  void start_thread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifndef SINOFLOW_SANITIZED
    // 'ulimit -v' counts a whole stack, and std::thread's is 8 MiB.
    pthread_attr_setstacksize(&attributes, 512_KiB);
#endif
    const auto body = [](void* self) -> void* {
      static_cast<State*>(self)->serve();
      return nullptr;
    };
    if (pthread_t thread{}; pthread_create(&thread, &attributes, body, this) == 0) {
      threads.push_back(thread);
      ++coming;
    }
    pthread_attr_destroy(&attributes);
  }

  /// The loop with the fewest tasks in flight goes first, so that a long read does not hold up the writing.
  io::Loop* next_loop() const {
    io::Loop* best = nullptr;
    for (io::Loop* loop : loops) {
      if (can_start(*loop) && (best == nullptr || loop->unfinished < best->unfinished)) best = loop;
    }
    return best;
  }

  void serve() {
    const Membership membership(this);
    Lock lock(mutex);
    --coming;
    while (!is_closing) {
      if (io::Loop* const loop = next_loop()) {
        run_one(*loop, lock);
        continue;
      }
      ++idle;
      has_work.wait(lock, [this] { return woken > 0 || is_closing; });
      if (is_closing) return;
      --woken;
      --coming;
    }
  }

  void run_one(io::Loop& loop, Lock& lock) {
    const std::size_t index = loop.tasks.begin++;
    const std::size_t lane = loop.free_lanes.back();
    loop.free_lanes.pop_back();
    ++loop.unfinished;
    ++loop.running;
    // This thread may have been woken for another loop, or have left one that could go on.
    for (io::Loop* any : loops) offer(*any);
    lock.unlock();
    std::exception_ptr failure;
    current_loop = &loop;
    try {
      stop_if_asked(index);
      loop.task(index, lane);
    } catch (...) {
      failure = std::current_exception();
    }
    current_loop = nullptr;
    lock.lock();
    if (failure && (!loop.failure || index < loop.failed_task)) {
      loop.failure = std::exchange(failure, nullptr);
      loop.failed_task = index;
      loop.tasks = {};
    }
    loop.free_lanes.push_back(lane);
    --loop.unfinished;
    give_up_core(loop);
    if (loop.unfinished == 0 && loop.tasks.empty()) loop.caller_wakes.notify_one();
  }

  static void give_up_core(io::Loop& loop) {
    --loop.running;
    if (loop.resuming > 0) loop.core_is_free.notify_one();
  }

  void run(io::Loop& loop) {
    Lock lock(mutex);
    loops.push_back(&loop);
    while (loop.unfinished > 0 || !loop.tasks.empty()) {
      loop.is_caller_idle = !can_start(loop);
      loop.is_caller_idle ? loop.caller_wakes.wait(lock) : run_one(loop, lock);
    }
    std::erase(loops, &loop);
  }

  const IoLimits limits;
  const std::function<bool()> wants_to_stop;
  std::mutex mutex;
  std::condition_variable has_work;
  std::vector<io::Loop*> loops;
  std::vector<pthread_t> threads;
  std::size_t idle = 0;
  std::size_t woken = 0;
  /// Woken or started, and not yet running.
  std::size_t coming = 0;
  bool is_closing = false;
};

IoPool::Membership::Membership(State* pool) : outer_(std::exchange(current_pool, pool)) {}
IoPool::Membership::~Membership() { current_pool = outer_; }

IoPool::IoPool(IoLimits limits, std::function<bool()> wants_to_stop)
    : state_(std::make_unique<State>(limits, std::move(wants_to_stop))), membership_(state_.get()) {}

IoPool::~IoPool() = default;

IoPool::State* IoPool::current() { return current_pool; }

bool IoPool::has_started_threads() const {
  const State::Lock lock(state_->mutex);
  return !state_->threads.empty();
}

namespace io {

IoLimits limits() { return current_pool == nullptr ? IoLimits{} : current_pool->limits; }

void for_each(std::size_t tasks, std::size_t lanes, FunctionRef<void(std::size_t, std::size_t)> task) {
  lanes = std::min({lanes, tasks, limits().streams()});
  if (lanes <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) {
      if (current_pool != nullptr) current_pool->stop_if_asked(index);
      task(index, 0);
    }
    return;
  }
  Loop loop{*current_pool, task, {0, tasks}};
  while (lanes > 0) loop.free_lanes.push_back(--lanes);
  {
    const Wait wait;  // Of the task that this loop lies in.
    loop.pool.run(loop);
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void for_each(std::size_t tasks, FunctionRef<void(std::size_t)> task) {
  for_each(tasks, tasks, [&](std::size_t index, std::size_t /*lane*/) { task(index); });
}

void both(FunctionRef<void()> first, FunctionRef<void()> second) {
  for_each(2, [&](std::size_t index) { index == 0 ? first() : second(); });
}

Bytes request_size(Bytes total) {
  return std::clamp(round_up(divide_up(total, limits().streams()), 64_KiB), 256_KiB, 4_MiB);
}

void for_each_request(std::size_t runs, Bytes size, Bytes largest,
                      FunctionRef<void(std::size_t, Range)> request) {
  const std::size_t parts = divide_up(size, largest);
  if (parts == 0) return;
  const Bytes part = round_up(divide_up(size, parts), io_alignment);
  const std::size_t count = divide_up(size, part);
  for_each(runs * count, [&](std::size_t task) {
    request(task / count, Range{0, size}.piece(task % count * part, part));
  });
}

void throw_if_stopped() {
  if (current_pool != nullptr && current_pool->wants_to_stop && current_pool->wants_to_stop())
    throw Interrupted();
}

Wait::Wait() : loop_(std::exchange(current_loop, nullptr)) {
  if (loop_ == nullptr) return;
  const std::lock_guard lock(loop_->pool.mutex);
  IoPool::State::give_up_core(*loop_);
  loop_->pool.offer(*loop_);
}

Wait::~Wait() {
  if (loop_ == nullptr) return;
  const int cause = errno;
  std::unique_lock lock(loop_->pool.mutex);
  ++loop_->resuming;
  loop_->core_is_free.wait(lock, [this] { return loop_->running < loop_->pool.limits.cores; });
  --loop_->resuming;
  ++loop_->running;
  current_loop = loop_;
  errno = cause;
}

}  // namespace io
}  // namespace sinoflow::inline runtime
