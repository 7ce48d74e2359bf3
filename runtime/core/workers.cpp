#include "runtime/core/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/core/bytes.hpp"
#include "runtime/core/error.hpp"

#ifdef SINOFLOW_ANNOTATE_THREADS
#include <sanitizer/tsan_interface.h>
#endif

namespace sinoflow::inline runtime {
namespace {

/// Without a limit oneTBB would follow its own count of the cores, not the user's. The limit holds for the
/// whole process, so it is the sum for all runs. Under a higher one, oneTBB starts spare threads now and
/// then.
void change_thread_limit(std::ptrdiff_t change) {
  static std::mutex mutex;
  static std::ptrdiff_t workers = 0;
  static std::unique_ptr<tbb::global_control> limit;
  const std::lock_guard lock(mutex);
  workers += change;
  limit = workers == 0 ? nullptr
                       : std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                               workers + 1);
}

#ifdef SINOFLOW_ANNOTATE_THREADS
void happens_before(void* event) { __tsan_release(event); }
void happens_after(void* event) { __tsan_acquire(event); }
#else
void happens_before(void* /*event*/) {}
void happens_after(void* /*event*/) {}
#endif

/// oneTBB starts its threads later and from each other, where a failure ends the process. So try them first.
void require_threads(std::size_t count) {
  static std::atomic<std::size_t> most = 0;
  const std::size_t proven = most;
  if (count <= proven) return;
  constexpr std::size_t io_threads = 2;
  std::latch released(1);
  std::vector<std::jthread> trial;
  try {
    while (trial.size() + 1 < count - proven + io_threads) trial.emplace_back([&] { released.wait(); });
  } catch (const std::system_error& error) {
    released.count_down();
    throw Error("the system does not allow " + std::to_string(count) + " threads: " + error.code().message(),
                "Lower --threads, or lift the limits 'ulimit -u' and 'ulimit -v'.");
  }
  released.count_down();
  most = count;
}

}  // namespace

struct Workers::Pool {
  // The calling thread is one of `count`.
  explicit Pool(std::size_t count)
      : added(static_cast<std::ptrdiff_t>(count) - 1), arena(static_cast<int>(count)) {
    change_thread_limit(added);
  }
  ~Pool() {
    arena.terminate();
    change_thread_limit(-added);
  }

  std::ptrdiff_t added;
  tbb::task_arena arena;
};

Workers::Workers(std::size_t count, std::function<bool()> wants_to_stop)
    : count_(count), wants_to_stop_(std::move(wants_to_stop)) {
  require_threads(count);
  if (count > 1) pool_ = std::make_unique<Pool>(count);
}

Workers::~Workers() = default;

void Workers::for_each(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> task) {
  const std::size_t threads = std::min(count_, tasks);
  const auto run_tasks = [&](std::size_t first, std::size_t end, std::size_t worker) {
    for (std::size_t index = first; index < end; ++index) {
      if (wants_to_stop_ && wants_to_stop_()) throw Interrupted();
      task(index, worker);
    }
  };
  if (threads <= 1) return run_tasks(0, tasks, 0);
  // Guided scheduling, in order and in shrinking runs: neighbours share a cache, and all workers end
  // together. Taking a run is one addition, which unlike a compare-and-swap never has to be tried again.
  struct alignas(cache_line) {
    std::atomic<std::size_t> next = 0;
  } counter;
  char started = 0;
  char ended = 0;
  const auto work = [&](std::size_t worker) {
    happens_after(&started);
    for (std::size_t seen = 0; (seen = counter.next.load(std::memory_order_relaxed)) < tasks;) {
      const std::size_t run = std::max<std::size_t>(1, (tasks - seen) / (4 * threads));
      const std::size_t first = counter.next.fetch_add(run, std::memory_order_relaxed);
      run_tasks(first, std::min(first + run, tasks), worker);
    }
    happens_before(&ended);
  };
  happens_before(&started);
  pool_->arena.execute([&] { tbb::parallel_for(std::size_t{0}, threads, work, tbb::simple_partitioner()); });
  happens_after(&ended);
}

}  // namespace sinoflow::inline runtime
