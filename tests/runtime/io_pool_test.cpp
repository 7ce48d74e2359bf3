#include "runtime/core/io_pool.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/core/error.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

/// How many threads are within it at once, at most.
class Crowd {
 public:
  void pass() {
    const std::size_t now = ++inside_;
    for (std::size_t known = most_; known < now && !most_.compare_exchange_weak(known, now);) {
    }
    std::this_thread::yield();
    --inside_;
  }
  std::size_t most() const { return most_; }

 private:
  std::atomic<std::size_t> inside_ = 0;
  std::atomic<std::size_t> most_ = 0;
};

TEST(IoPool, HasAllStreamsWaitingAtOnceButComputesOnlyOnItsCores) {
  const IoPool pool({.cores = 2, .waiting = 10});
  std::latch all_waiting(12);
  Crowd computing;
  io::for_each(200, [&](std::size_t task) {
    computing.pass();
    if (const io::Wait wait; task < 12) all_waiting.arrive_and_wait();
    computing.pass();
  });
  EXPECT_LE(computing.most(), 2);
}

TEST(IoPool, StartsNoThreadWhereNothingWaits) {
  const IoPool pool({.cores = 1, .waiting = 10});
  std::vector<std::size_t> order;
  io::for_each(4, [&](std::size_t task) { order.push_back(task); });
  EXPECT_THAT(order, ::testing::ElementsAre(0, 1, 2, 3));
  EXPECT_FALSE(pool.has_started_threads());
}

TEST(IoPool, DoesEachTaskOnceOnALaneOfItsOwnInNestedLoopsOfSeveralThreads) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const IoPool pool({.cores = 1 + random() % 3, .waiting = random() % 9});
    const std::size_t lanes = 1 + random() % 7;
    std::atomic<std::size_t> sum = 0;
    const auto work = [&, shared = IoPool::current()] {
      const IoPool::Membership membership(shared);
      std::vector<std::size_t> holder(lanes);
      io::for_each(20, lanes, [&](std::size_t outer, std::size_t lane) {
        holder.at(lane) = outer;
        io::for_each(outer % 4, [&](std::size_t inner) {
          const io::Wait wait;
          std::this_thread::yield();
          sum += inner + 1;
        });
        EXPECT_EQ(holder[lane], outer);
      });
    };
    {
      const std::jthread other(work);
      work();
    }
    EXPECT_EQ(sum, 2 * 5 * (1 + 3 + 6));
  }
}

TEST(IoPool, PassesOnTheFailureOfTheFirstTaskThoughItEndsLast) {
  const IoPool pool({.waiting = 3});
  std::latch others_fail(3);
  std::atomic<std::size_t> started = 0;
  const auto request = [&](std::size_t task) {
    ++started;
    if (const io::Wait wait; task < 4) {
      task == 0 ? others_fail.wait() : others_fail.arrive_and_wait();
      if (task == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    throw Error("task " + std::to_string(task));
  };
  EXPECT_EQ(error_of([&] { io::for_each(100, request); }), "task 0");
  EXPECT_EQ(started, 4);
}

TEST(IoPool, StopsBetweenTasksWhenAsked) {
  for (const std::size_t waiting : {0, 3}) {
    std::size_t done = 0;
    const IoPool pool({.waiting = waiting}, [&] { return done == 5; });
    EXPECT_THROW(io::for_each(100, [&](std::size_t /*task*/) { ++done; }), Interrupted);
    EXPECT_EQ(done, 5);
  }
}

TEST(IoPool, CutsRunsIntoAlignedRequestsThatCoverThem) {
  for (const Bytes size : {Bytes{1}, 256_KiB, 256_KiB + 1, 1_MiB - 5, 3_MiB}) {
    std::vector<Bytes> reached(3);
    io::for_each_request(reached.size(), size, 256_KiB, [&](std::size_t run, Range part) {
      EXPECT_EQ(part.begin, std::exchange(reached.at(run), part.end));
      EXPECT_EQ(part.begin % io_alignment, 0);
      EXPECT_THAT(part.size(), ::testing::AllOf(::testing::Gt(0), ::testing::Le(256_KiB)));
    });
    EXPECT_THAT(reached, ::testing::Each(size));
  }
}

}  // namespace
}  // namespace sinoflow::testing
