#include "runtime/core/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "runtime/core/error.hpp"

#ifdef SINOFLOW_ANNOTATE_THREADS
#include <sanitizer/tsan_interface.h>
#endif

namespace sinoflow {
namespace {

#ifdef SINOFLOW_ANNOTATE_THREADS
void happens_before(void* event) { __tsan_release(event); }
void happens_after(void* event) { __tsan_acquire(event); }
#else
void happens_before(void* /*event*/) {}
void happens_after(void* /*event*/) {}
#endif

/// oneTBB starts its threads later and from each other, where a failure ends the process. So try them first.
void require_threads(std::size_t count) {
  static std::size_t proven = 0;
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
  proven = count;
}

}  // namespace

struct Workers::Pool {
  explicit Pool(std::size_t count)
      : limit(tbb::global_control::max_allowed_parallelism, count), arena(static_cast<int>(count)) {}

  // Without it oneTBB would follow its own count of the cores, not the user's.
  tbb::global_control limit;
  tbb::task_arena arena;
};

Workers::Workers(std::size_t count) : count_(count) {
  require_threads(count);
  if (count > 1) pool_ = std::make_unique<Pool>(count);
}

Workers::~Workers() = default;

void Workers::for_each(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> task) {
  const std::size_t crew = std::min(count_, tasks);
  if (crew <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) task(index, 0);
    return;
  }
  // Tasks are dealt in order and in shrinking runs: neighbours share a cache, and all workers end together.
  std::atomic<std::size_t> next = 0;
  char started = 0;
  char ended = 0;
  const auto work = [&](std::size_t worker) {
    happens_after(&started);
    std::size_t first = next.load(std::memory_order_relaxed);
    while (first < tasks) {
      const std::size_t last = first + std::max<std::size_t>(1, (tasks - first) / (4 * crew));
      if (!next.compare_exchange_weak(first, last, std::memory_order_relaxed)) continue;
      for (; first < last; ++first) task(first, worker);
    }
    happens_before(&ended);
  };
  happens_before(&started);
  pool_->arena.execute([&] { tbb::parallel_for(std::size_t{0}, crew, work, tbb::simple_partitioner()); });
  happens_after(&ended);
}

}  // namespace sinoflow
