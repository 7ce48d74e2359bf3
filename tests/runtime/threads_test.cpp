#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "runtime/core/stopwatch.hpp"
#include "runtime/core/workers.hpp"
#include "runtime/execute/channel.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

TEST(Channel, DeliversAllInOrderAndThenItsEnd) {
  Channel<int> channel;
  const std::jthread producer([&] {
    for (int item = 0; item < 1000; ++item) channel.push(item);
    channel.close();
  });
  int expected = 0;
  while (const std::optional<int> item = channel.pop()) EXPECT_EQ(*item, expected++);
  EXPECT_EQ(expected, 1000);
}

TEST(Channel, CancellingEndsAWait) {
  Channel<int> channel;
  const std::jthread waiter([&] { EXPECT_FALSE(channel.pop()); });
  channel.cancel();
}

TEST(Channel, CancellingDropsWhatIsLeftThoughItIsThenClosed) {
  Channel<int> channel;
  channel.push(1);
  channel.cancel();
  channel.close();
  EXPECT_FALSE(channel.pop());
}

/// Plain counters, so that the thread sanitizer sees it if two tasks ever share a task or a worker.
void expect_each_task_once(Workers& workers, std::size_t tasks) {
  std::vector<int> runs(tasks);
  std::vector<std::size_t> by_worker(workers.count());
  workers.for_each(tasks, [&](std::size_t task, std::size_t worker) {
    ++runs.at(task);
    ++by_worker.at(worker);
  });
  EXPECT_THAT(runs, ::testing::Each(1));
  EXPECT_EQ(std::accumulate(by_worker.begin(), by_worker.end(), std::size_t{0}), tasks);
}

TEST(Workers, RunEachTaskOnce) {
  for (const std::size_t count : {1, 2, 7}) {
    Workers workers(count);
    for (const std::size_t tasks : {0, 1, 5, 10'000}) expect_each_task_once(workers, tasks);
  }
}

TEST(Workers, ServeLoopsFromSeveralThreadsAtOnce) {
  Workers workers(3);
  const auto loop = [&] {
    for (int round = 0; round < 50; ++round) expect_each_task_once(workers, 200);
  };
  const std::jthread reader(loop);
  const std::jthread writer(loop);
  loop();
}

TEST(Workers, AllRunAtOnceEvenOnFewerCores) {
  Workers workers(5);
  std::atomic<int> arrived = 0;
  const Stopwatch waiting;
  workers.for_each(5, [&](std::size_t /*task*/, std::size_t /*worker*/) {
    ++arrived;
    while (arrived < 5 && waiting.seconds() < 60) std::this_thread::yield();
    EXPECT_EQ(arrived, 5);
  });
}

TEST(Workers, OfTwoRunsDoNotLimitEachOther) {
  Workers few(2);
  Workers many(5);
  std::atomic<int> arrived = 0;
  const Stopwatch waiting;
  const auto wait_for_all = [&](std::size_t /*task*/, std::size_t /*worker*/) {
    ++arrived;
    while (arrived < 7 && waiting.seconds() < 60) std::this_thread::yield();
    EXPECT_EQ(arrived, 7);
  };
  const std::jthread other_run([&] { few.for_each(2, wait_for_all); });
  many.for_each(5, wait_for_all);
}

TEST(Workers, PassOnAnException) {
  Workers workers(3);
  EXPECT_EQ(error_of([&] {
              workers.for_each(100, [](std::size_t task, std::size_t /*worker*/) {
                if (task == 77) throw Error("task 77");
              });
            }),
            "task 77");
}

}  // namespace
}  // namespace sinoflow::testing
