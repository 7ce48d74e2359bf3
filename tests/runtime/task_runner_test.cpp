#include "runtime/execute/task_runner.hpp"

#include <gmock/gmock.h>

#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "runtime/plan/planner.hpp"
#include "tests/runtime/toy_methods.hpp"
#include "tests/support/array_storage.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/plain_run.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class RecordingObserver : public RunObserver {
 public:
  void warn(const std::string& message) override { warnings.push_back(message); }
  void progress(std::size_t done, std::size_t /*slices*/) override { slices_done = done; }
  bool wants_to_stop() const override { return slices_done >= stop_at; }

  std::vector<std::string> warnings;
  std::atomic<std::size_t> slices_done = 0;
  std::size_t stop_at = SIZE_MAX;
};

/// A scan whose source can be watched, or made to fail.
class WatchedScan : public ArrayScan {
 public:
  using ArrayScan::ArrayScan;

  std::unique_ptr<Source> open(MemoryBudget& /*budget*/, Workers& /*workers*/) const override {
    struct Watched : Source {
      explicit Watched(const WatchedScan& watched) : scan(watched) {}
      ~Watched() override { scan.on_close(); }
      void read(const Block& block) override {
        for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice)
          scan.slices_read.push_back(slice);
        scan.on_read(block.slices);
        scan.data.copy_to(block);
      }
      const WatchedScan& scan;
    };
    return std::make_unique<Watched>(*this);
  }

  std::function<void(Range)> on_read = [](Range) {};
  std::function<void()> on_close = [] {};
  mutable std::vector<std::size_t> slices_read;
};

std::vector<std::size_t> slices_up_to(std::size_t end) {
  std::vector<std::size_t> slices(end);
  std::iota(slices.begin(), slices.end(), 0);
  return slices;
}

class Runner : public ::testing::Test {
 protected:
  void run(const std::vector<std::string>& steps,
           const Resources& resources = {.max_memory = 1_GiB, .threads = 3, .max_slices = 4}) {
    pipeline = make_pipeline(steps);
    plan = make_plan(pipeline, scan.layout(), resources);
    scan.slices_read.clear();
    storage.results.clear();
    observer.warnings.clear();
    TaskRunner(plan, scan, storage.parts(), budget, observer, record).run();
  }

  /// What the steps give one by one on the whole volume.
  void expect_plain_results() { expect_as_plain_run(pipeline, scan, record.side_outputs, storage.results); }

  void expect_nothing_left() {
    EXPECT_THAT(storage.results, IsEmpty());
    EXPECT_EQ(budget.leased(), 0);
  }

  WatchedScan scan{Array::random({13, 37, 10}, DType::u16, 1, 4000, 1)};
  Pipeline pipeline;
  Plan plan;
  MemoryBudget budget{1_GiB};
  ArrayStorage storage;
  RecordingObserver observer;
  RunRecord record;
};

TEST_F(Runner, DestroysEachReaderAndReturnsItsBytesBeforeTheNextSectionWrites) {
  std::mutex mutex;
  std::vector<std::string> events;
  storage.listener = [&](const std::string& event) {
    const std::lock_guard lock(mutex);
    if (!events.empty() && events.back().starts_with(event)) return;
    std::string held;
    for (const char* store : {"store 1", "store 2", "store 3"}) {
      if (event.ends_with("written") && budget.leased_by(store) > 0)
        held += std::string(", holding ") + store;
    }
    events.push_back(event + held);
  };
  scan.on_close = [&] { storage.listener("scan reader destroyed"); };

  run({toy("flip"), toy("accumulate"), toy("flip"), toy("accumulate", "", "id: last, save_result: true")});

  EXPECT_THAT(events,
              ElementsAre("store 1 made", "store 1 written", "store 1 finished", "scan reader destroyed",  //
                          "store 2 made", "store 2 written, holding store 1", "store 2 finished",
                          "store 1 reader destroyed", "store 3 made", "store 3 written, holding store 2",
                          "store 3 finished", "store 2 reader destroyed", "last-toy-accumulate.h5 made",
                          "last-toy-accumulate.h5 written, holding store 3",
                          "last-toy-accumulate.h5 finished", "store 3 reader destroyed"));
  EXPECT_EQ(budget.leased(), 0);
}

TEST_F(Runner, SavesAComputedQuantityAsFarAsTheStepsKeepIt) {
  run({toy("peak", "", publishing("top")), toy("pack", by_value_of("top")), toy("peek"),
       toy("flip", "", "id: kept, save_result: true"), toy("shift", "", "id: lost, save_result: true")});

  const Quantity packed{"1/cm", Packing{.scale = record.side_outputs[0].at("value").real()}};
  EXPECT_EQ(storage.results.at("kept-toy-flip.h5").volume.quantity, packed);
  EXPECT_EQ(storage.results.at("lost-toy-shift.h5").volume.quantity, Quantity{});
}

TEST_F(Runner, ReadsAndComputesEachSliceOnceInFullBatchesDespiteHalos) {
  accumulated_slices = accumulate_calls = 0;

  run({toy("blur", "radius: 2"), toy("accumulate"), toy("blur", "radius: 3", saved)});

  EXPECT_EQ(scan.slices_read, slices_up_to(37));
  EXPECT_EQ(accumulated_slices, 37);
  EXPECT_EQ(accumulate_calls, 10);
}

TEST_F(Runner, AProbeReadsOnlyItsSampleAndItsHalo) {
  run({toy("blur"), toy("correct"), toy("peek")});

  EXPECT_THAT(scan.slices_read, ElementsAre(17, 18, 19));
  expect_plain_results();
}

TEST_F(Runner, GivesAMethodItsSlabsInTheLeastMemoryWhateverComesAfterIt) {
  run({toy("slabs", "slab: 8, halo: 3"), toy("blur", "radius: 2"), toy("peek", "", publishing("c")),
       toy("shift", by_value_of("c")), toy("slabs", "slab: 16, halo: 0", saved)},
      {.max_slices = 1});

  EXPECT_THAT(plan.sections.front().probes, IsEmpty());
  // The plan has the store on disk, but this one stays in memory.
  EXPECT_LE(record.sections.back().peak_leased, plan.peak_leased + plan.trace[1].output().bytes());
  expect_plain_results();
}

TEST_F(Runner, AProbeSkipsTheSlicesBetweenItsRunsAndReadsNoneTwice) {
  run({toy("blur"), toy("correct"), toy("blur"), toy("ends")});
  EXPECT_THAT(scan.slices_read, ElementsAre(0, 1, 2, 10, 11, 12));
  expect_plain_results();

  run({toy("blur", "radius: 3"), toy("blur", "radius: 3"), toy("ends")});
  EXPECT_EQ(scan.slices_read, slices_up_to(13));
  expect_plain_results();
}

TEST_F(Runner, StepsRepeatedOnASavedResultServeThePassAndItsProbes) {
  run({toy("accumulate", "", "id: first, save_result: true"), toy("blur"), toy("peak", "", publishing("s")),
       toy("shift", by_value_of("s")), toy("peek", "", publishing("c")),
       toy("shift", by_value_of("c"), saved)});

  ASSERT_EQ(plan.sections.size(), 2);
  ASSERT_EQ(plan.sections[1].repeated, (Range{1, 3}));
  ASSERT_EQ(plan.sections[1].probes.size(), 1);
  expect_plain_results();
}

TEST_F(Runner, AResultSavedHalfwayIsWrittenOnAnotherThreadWhoseFailureEndsTheRun) {
  std::atomic<std::thread::id> writer;
  storage.listener = [&](const std::string& event) {
    if (!event.ends_with("written")) return;
    writer = std::this_thread::get_id();
    throw Error("the disk broke");
  };

  EXPECT_THAT(error_of([&] {
                run({toy("accumulate", "", saved), toy("blur")});
              }),
              HasSubstr("the disk broke"));
  EXPECT_NE(writer.load(), std::this_thread::get_id());
  expect_nothing_left();
}

TEST_F(Runner, ASlowSinkStopsTheReader) {
  std::atomic<std::size_t> blocks_read = 0;
  std::atomic<std::size_t> read_before_first_write = 0;
  scan.on_read = [&](Range /*slices*/) { ++blocks_read; };
  storage.listener = [&](const std::string& event) {
    if (!event.ends_with("written") || read_before_first_write > 0) return;
    // The pass goes on while the sink is busy, until both rings are full.
    while (blocks_read < 4) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    read_before_first_write = blocks_read.load();
  };

  run({toy("shift", "", saved)}, {.max_memory = 1_GiB, .max_slices = 1});

  EXPECT_EQ(read_before_first_write, 4);
  EXPECT_EQ(blocks_read, 13);
}

TEST_F(Runner, MakesNanAndInfinityZeroAndSaysSoOnce) {
  scan.data.set(2, 30, 4, 0);
  scan.data.set(9, 18, 9, 0);

  run({toy("invert", "", "id: a, save_result: true"), toy("peek", "", publishing("p")),
       toy("shift", by_value_of("p"))});

  EXPECT_EQ(storage.results.at("a-toy-invert.h5")(2, 30, 4), 0);
  EXPECT_THAT(observer.warnings, ElementsAre(HasSubstr("invert: 2 of its values came out as NaN")));
}

TEST_F(Runner, WarnsWhereHalfOfAStepsValuesAreZeros) {
  scan.data =
      Array(scan.data.shape(), DType::u16, [](auto, auto, std::size_t column) { return column < 5 ? 7 : 9; });
  run({toy("shift", "by: -7", saved)});
  EXPECT_THAT(observer.warnings, ElementsAre(HasSubstr("shift: 50% of its values are zeros")));

  scan.data.set(12, 36, 0, 8);
  run({toy("shift", "by: -7", saved)});
  EXPECT_THAT(observer.warnings, IsEmpty());
}

TEST_F(Runner, PassesOnAFailureOfTheSource) {
  scan.on_read = [](Range slices) {
    if (slices.contains(20)) throw Error("the source broke");
  };
  EXPECT_EQ(error_of([&] { run({toy("accumulate", "", saved)}); }), "the source broke");
  expect_nothing_left();
}

TEST_F(Runner, PassesOnAFailureOfAMethod) {
  EXPECT_THAT(error_of([&] {
                run({toy("accumulate"), toy("fail", "row: 20", saved)});
              }),
              HasSubstr("the toy broke"));
  expect_nothing_left();
}

TEST_F(Runner, PassesOnAFailureOfTheSinkAtAnyBlock) {
  for (int failing = 1; failing <= 10; ++failing) {
    int blocks = 0;
    storage.listener = [&](const std::string& event) {
      if (event.ends_with("written") && ++blocks == failing) throw Error("the sink broke");
    };
    EXPECT_EQ(error_of([&] { run({toy("accumulate", "", saved)}); }), "the sink broke");
    expect_nothing_left();
  }
}

TEST_F(Runner, StopsWhenAskedTo) {
  observer.stop_at = 8;
  EXPECT_THROW(run({toy("accumulate", "", saved)}), Interrupted);
  EXPECT_EQ(observer.slices_done, 8);
  expect_nothing_left();
}

TEST_F(Runner, AnyPipelineGivesWhatItsStepsGiveOneByOne) {
  std::size_t probes = 0;
  std::size_t stores = 0;
  std::size_t reread_results = 0;
  for (unsigned seed = 0; seed < 250; ++seed) {
    std::mt19937 random(seed);
    const std::vector<std::string> steps = draw_steps(random);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + pipeline_text(steps));
    const Shape shape{1 + random() % 14, 1 + random() % 19, 1 + random() % 7};
    scan = WatchedScan(Array::random(shape, random() % 2 == 0 ? DType::u16 : DType::f32, 0, 40, seed),
                       random() % 3 == 0);
    Resources resources{.threads = 1 + random() % 4, .max_slices = 1 + random() % 9};
    resources.waiting_requests = resources.max_slices % 3 * 4;
    resources.thickens_reads = resources.caches_results = resources.threads > 1;
    resources.max_memory = make_plan(make_pipeline(steps), scan.layout(), resources).least +
                           (random() % 2 == 0 ? random() % 30'000 : 1_GiB);

    run(steps, resources);

    expect_plain_results();
    for (const SectionPlan& section : plan.sections) {
      probes += section.probes.size();
      stores += section.handoff == Handoff::store ? 1 : 0;
      reread_results += section.handoff == Handoff::saved_result ? 1 : 0;
    }
  }
  EXPECT_GT(probes, 20);
  EXPECT_GT(stores, 20);
  EXPECT_GT(reread_results, 2);
}

}  // namespace
}  // namespace sinoflow::testing
