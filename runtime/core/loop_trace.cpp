#include "runtime/core/loop_trace.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "runtime/core/bytes.hpp"

namespace sinoflow {
namespace {

thread_local Parallelism* charged_account = nullptr;
thread_local double charged_since = 0;

/// Settles the account that is being charged, and returns it.
Parallelism* charge_instead(Parallelism* next) {
  const double now = thread_seconds();
  if (charged_account != nullptr) charged_account->serial_seconds += now - charged_since;
  charged_since = now;
  return std::exchange(charged_account, next);
}

}  // namespace

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void Parallelism::add_loop(std::size_t task_count, double seconds, double longest_task) {
  if (task_count <= 1) {
    serial_seconds += seconds;
    return;
  }
  ++loops;
  tasks += task_count;
  parallel_seconds += seconds;
  const double mean_task = seconds / static_cast<double>(task_count);
  for (std::size_t model = 0; model < modelled_threads.size(); ++model) {
    const auto rounds = static_cast<double>(divide_up(task_count, modelled_threads[model]));
    modelled_loop_seconds[model] += std::max(rounds * mean_task, longest_task);
  }
}

Parallelism& Parallelism::operator+=(const Parallelism& other) {
  serial_seconds += other.serial_seconds;
  parallel_seconds += other.parallel_seconds;
  loops += other.loops;
  tasks += other.tasks;
  for (std::size_t model = 0; model < modelled_threads.size(); ++model) {
    modelled_loop_seconds[model] += other.modelled_loop_seconds[model];
  }
  return *this;
}

LoopTrace::LoopTrace(Parallelism* account) : account_(account) {
  if (account_ != nullptr) outer_ = charge_instead(account_);
}

LoopTrace::~LoopTrace() {
  if (account_ != nullptr) charge_instead(outer_);
}

Parallelism* LoopTrace::current_account() { return charged_account; }

}  // namespace sinoflow
