// The planner and the runner with the real methods, on the emulated device.
#include <gmock/gmock.h>

#include <cmath>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/device/value_counts.hpp"
#include "runtime/execute/task_runner.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/planner.hpp"
#include "tests/cluster/thread_transport.hpp"
#include "tests/emulator/control.hpp"
#include "tests/program/steps.hpp"
#include "tests/support/array_storage.hpp"
#include "tests/support/device_rig.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/plain_run.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string saved_median = step_text("httomolibgpu.misc.corr.median_filter", "", saved);
const std::string saved_rescale = step_text("httomolib.misc.rescale.rescale_to_int", "", saved);

/// Holds each section's leases on the device to its plan. Without probes, they match it owner by owner.
class DeviceLeaseCheck : public RunObserver {
 public:
  DeviceLeaseCheck(const Plan& plan, MemoryBudget& budget) : plan_(plan), budget_(budget) {}

  void section_ended(std::size_t section, const SectionRecord& record) override {
    const Leases planned = device_leases(plan_.sections[section], plan_.trace);
    const BytesByOwner measured = budget_.take_owner_peaks();
    EXPECT_LE(record.peak_leased_on_device, planned.total());
    if (!plan_.sections[section].probes.empty()) return;
    BytesByOwner expected;
    for (const auto& [owner, bytes] : planned.items) expected[owner] = bytes;
    EXPECT_EQ(measured, expected);
  }

 private:
  const Plan& plan_;
  MemoryBudget& budget_;
};

class DeviceRun : public ::testing::Test {
 protected:
  void SetUp() override { emulator::reset({}); }

  void prepare(const std::vector<std::string>& steps) { pipeline = make_pipeline(steps); }

  void run() {
    plan = make_plan(pipeline, scan.layout(), resources);
    MemoryBudget device_budget(plan.device_peak);
    DeviceSide gpu{test_device(), device_budget};
    DeviceLeaseCheck observer(plan, device_budget);
    storage.results.clear();
    TaskRunner(plan, scan, storage.parts(), budget, observer, record, &gpu).run();
  }

  void expect_plain_results() {
    expect_as_plain_run(pipeline, scan, record.side_outputs, storage.results, Side::device);
  }

  ArrayScan scan{Array::random({14, 11, 32}, DType::u16, 300, 4000, 1)};
  Pipeline pipeline;
  Resources resources{
      .max_memory = 1_GiB, .threads = 2, .max_slices = 2, .device = DeviceResources{.max_memory = 1_GiB}};
  Plan plan;
  MemoryBudget budget{1_GiB};
  ArrayStorage storage;
  RunRecord record;
};

TEST_F(DeviceRun, RawCountsGoUpOnceAndSlicesComeDownOnceThroughThePinnedRings) {
  prepare({steps::dezinger, steps::flat_field, steps::minus_log, steps::all_stripes, steps::fbp});
  run();
  const emulator::Counts counts = emulator::counts();
  EXPECT_EQ(counts.uploaded - counts.uploaded_unpinned, scan.data.bytes.size());
  EXPECT_EQ(counts.downloaded - counts.downloaded_unpinned, plan.trace.back().output().bytes());
  // The rest is the methods' tables and counters.
  const Leases leases = device_leases(plan.sections[0], plan.trace);
  EXPECT_LE(counts.uploaded_unpinned, leases.total() - leases.held_by("blocks") - leases.held_by("scratch"));
  EXPECT_LE(counts.downloaded_unpinned, plan.trace.size() * sizeof(ValueCounts));
  const PassPlan& pass = *plan.sections[0].pass;
  EXPECT_LE(counts.peak_pinned,
            2 * (Buffer::cost(reading_buffer_bytes(pass).front()) + Buffer::cost(writing_block_bytes(pass))));
  EXPECT_LE(counts.peak_allocated, plan.device_peak);
  EXPECT_EQ(record.sections[0].peak_leased_on_device, plan.device_peak);
  EXPECT_THAT(record.ran_on_device, ::testing::Each(true));
  expect_plain_results();
}

TEST_F(DeviceRun, TheNextBlockIsQueuedBeforeTheLastIsWritten) {
  prepare({steps::flat_field, steps::fbp});
  std::atomic<bool> overlapped = false;
  storage.listener = [&](const std::string& event) {
    if (!event.ends_with("written") || overlapped) return;
    // It would wait for ever if the pass went on only after this write.
    const Bytes one_block = writing_block_bytes(*plan.sections[0].pass);
    while (emulator::counts().downloaded <= one_block) std::this_thread::yield();
    overlapped = true;
  };
  run();
  EXPECT_TRUE(overlapped);
}

TEST_F(DeviceRun, AHostMethodAndASavedResultMayStandInTheMiddleOfASection) {
  prepare({steps::flat_field, steps::centre, saved_median, steps::minus_log, saved_median});
  run();
  ASSERT_EQ(plan.sections.size(), 1);
  EXPECT_THAT(record.ran_on_device, ElementsAre(true, false, true, true, true));
  expect_plain_results();
}

TEST_F(DeviceRun, AResultThatIsSavedHalfwayGoesDownPinnedAndNeverUpAgain) {
  prepare({steps::flat_field, saved_median, steps::minus_log, saved_median});
  for (const emulator::Order order : {emulator::Order::lazy, emulator::Order::hasty}) {
    emulator::reset({.order = order});
    run();
    const emulator::Counts counts = emulator::counts();
    EXPECT_EQ(counts.uploaded - counts.uploaded_unpinned, scan.data.bytes.size());
    EXPECT_EQ(counts.downloaded - counts.downloaded_unpinned, 2 * plan.trace.back().output().bytes());
    EXPECT_LT(counts.downloaded_unpinned, 1_KiB);
    expect_plain_results();
  }
}

TEST_F(DeviceRun, AnUploadIsNotWaitedFor) {
  prepare({steps::flat_field, saved_median});
  const std::size_t before = emulator::events_awaited_by_this_thread();
  run();
  EXPECT_GT(record.sections[0].blocks, 4);
  EXPECT_EQ(emulator::events_awaited_by_this_thread(), before);
}

TEST_F(DeviceRun, NeighbouringPointwiseStepsAreOneKernel) {
  const std::string positive = step_text("tomopy.misc.corr.remove_neg");
  const std::string rescaled = step_text("sinoflow.methods.rescale", "limits: [0, 1]", saved);
  const std::vector<std::pair<std::vector<std::string>, std::size_t>> cases{
      {{steps::flat_field, steps::minus_log, rescaled}, 1},
      {{steps::minus_log, rescaled}, 1},
      {{steps::flat_field, steps::minus_log, positive, positive, rescaled}, 2},
      {{step_text("sinoflow.methods.flat_field"), positive, rescaled}, 2}};
  for (const auto& [listed, kernels] : cases) {
    prepare(listed);
    run();
    const std::vector<StagePlan>& stages = plan.sections.at(0).pass->stages;
    EXPECT_EQ(std::ranges::count(stages, StagePlan::Kind::device, &StagePlan::kind), kernels)
        << ::testing::PrintToString(listed);
    EXPECT_THAT(record.ran_on_device, ::testing::Each(true));
    expect_plain_results();
  }
}

TEST_F(DeviceRun, AMethodGetsItsSlabsInTheLeastMemoryAndInPlenty) {
  scan = ArrayScan(Array::random({3, 70, 8}, DType::u16, 300, 4000, 1));
  prepare({steps::dezinger, step_text("httomolibgpu.misc.denoise.total_variation_PD", "iterations: 2", saved),
           steps::minus_log, saved_median});
  resources.max_slices = 64;
  for (const Bytes limit : {make_plan(pipeline, scan.layout(), resources).device_least, Bytes{1_GiB}}) {
    resources.device->max_memory = limit;
    run();
    EXPECT_THAT(record.ran_on_device, ::testing::Each(true));
    expect_plain_results();
  }
}

TEST_F(DeviceRun, TheReaderAndItsDeviceAndPinnedBuffersAreGoneBeforeTheNextSectionWrites) {
  prepare({steps::flat_field, steps::phase, steps::sort_stripes, steps::phase, steps::fbp});
  std::mutex mutex;
  std::vector<std::string> events;
  storage.listener = [&](const std::string& event) {
    const std::lock_guard lock(mutex);
    const emulator::Counts counts = emulator::counts();
    const bool is_clear = counts.allocated == 0 && counts.pinned == 0;
    const std::string entry =
        event + (is_clear ? "" : " beside device buffers") +
        (event.ends_with("written") && budget.leased_by("store 1") > 0 && !event.starts_with("store 1")
             ? " and store 1"
             : "");
    if (!event.ends_with("finished") && (events.empty() || events.back() != entry)) events.push_back(entry);
  };

  run();

  const std::string slices = "slices-httomolibgpu-FBP3d_tomobar.h5";
  EXPECT_THAT(events,
              ElementsAre("store 1 made", "store 1 written beside device buffers",  //
                          "store 2 made", "store 2 written beside device buffers and store 1",
                          "store 1 reader destroyed", "store 3 made", "store 3 written beside device buffers",
                          "store 2 reader destroyed", slices + " made",
                          slices + " written beside device buffers", "store 3 reader destroyed"));
}

TEST_F(DeviceRun, RanksCountEachValueOnceThoughHalosAreMadeTwice) {
  // Of each line of 10, 6 values end on the bound and 1 is NaN.
  scan = ArrayScan(Array({9, 9, 10}, DType::f32, [](auto, auto, std::size_t column) {
    return column < 6 ? 1e6 : column == 6 ? NAN : 1000;
  }));
  prepare({step_text("httomolibgpu.misc.utils.data_checker"),
           step_text("httomolibgpu.prep.normalize.dark_flat_field_correction",
                     "upper_bound: 10, clipping_warning: true"),
           steps::median});
  resources.ranks = 3;
  plan = make_plan(pipeline, scan.layout(), resources);

  on_ranks(resources.ranks, [&](Communicator& communicator) {
    struct : RunObserver {
      void warn(const std::string& message) override { warnings.push_back(message); }
      std::vector<std::string> warnings;
    } observer;
    MemoryBudget device_budget(plan.device_peak);
    DeviceSide gpu{test_device(), device_budget};
    RunRecord own;
    TaskRunner(plan, scan, storage.parts(), budget, observer, own, &gpu, &communicator).run();
    EXPECT_THAT(own.ran_on_device, ::testing::Each(true));
    EXPECT_THAT(observer.warnings, ElementsAre(HasSubstr("data_checker: 81 of its values came out as NaN"),
                                               HasSubstr(": 60% of the values end on upper_bound")));
  });
}

TEST_F(DeviceRun, ASmallerBudgetGivesSmallerBatchesAndTheSameBits) {
  prepare({steps::dezinger, steps::flat_field, steps::sort_stripes, steps::gridrec, saved_median});
  resources.max_slices = 64;
  run();
  const std::map<std::string, Array> roomy = storage.results;
  const Bytes most = plan.device_peak;
  ASSERT_GT(most, 2 * plan.device_least);
  for (const Bytes limit : {plan.device_least, (plan.device_least + most) / 2}) {
    resources.device->max_memory = limit;
    emulator::reset({});
    run();
    EXPECT_LE(emulator::counts().peak_allocated, limit);
    EXPECT_THAT(record.ran_on_device, ::testing::Each(true));
    for (const auto& [name, volume] : roomy) EXPECT_TRUE(same_bits(storage.results.at(name), volume)) << name;
  }
}

TEST_F(DeviceRun, ASectionThatDoesNotFitIsRefusedOrRunsOnTheCpu) {
  prepare({steps::flat_field, steps::lprec, saved_rescale});
  const Bytes least = make_plan(pipeline, scan.layout(), resources).device_least;
  resources.device->max_memory = least - 1;
  run();
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("section 1 runs on the CPU")));
  EXPECT_THAT(record.ran_on_device, ElementsAre(false, false, false, true));

  resources.device->is_required = true;
  EXPECT_THAT(error_of([&] { run(); }),
              AllOf(HasSubstr("on the GPU, but --max-gpu-memory is"), HasSubstr("Section 1")));
}

TEST_F(DeviceRun, AFailureOfAnyCallEndsTheRunCleanlyAndNamesAMethod) {
  scan = ArrayScan(Array::random({4, 3, 8}, DType::u16, 300, 4000, 1));
  prepare({steps::flat_field, saved_median});
  run();
  const std::size_t calls = emulator::counts().calls;
  std::size_t failures = 0;
  for (std::size_t call = 1; call <= calls; ++call) {
    emulator::reset({});
    emulator::fail_call(call);
    const std::string error = error_of([&] { run(); });
    // The last calls only give things back, when the result is whole.
    if (!storage.results.empty()) continue;
    ++failures;
    EXPECT_THAT(error, ::testing::ContainsRegex("(correction|median_filter): the GPU failed")) << call;
    EXPECT_EQ(budget.leased(), 0);
  }
  EXPECT_GT(failures, calls / 2);
}

TEST_F(DeviceRun, AKernelThatFaultsLaterIsAmongThoseNamed) {
  prepare({steps::dezinger, steps::flat_field, saved_median});
  emulator::fail_kernel(1);
  EXPECT_THAT(error_of([&] { run(); }), AllOf(HasSubstr("remove_outlier"), HasSubstr("the GPU failed")));
  EXPECT_THAT(storage.results, IsEmpty());
}

TEST_F(DeviceRun, AnyPipelineGivesWhatItsStepsGiveOneByOne) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> drawn;
    for (const std::string& step :
         {steps::dezinger, steps::flat_field, steps::phase, steps::centre, saved_median, steps::minus_log,
          steps::sort_stripes, steps::fbp, steps::median, steps::statistics}) {
      if (random() % 2 == 0) drawn.push_back(step);
    }
    drawn.push_back(saved_rescale);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + pipeline_text(drawn));
    prepare(drawn);
    scan = ArrayScan(
        Array::random({3 + random() % 7, 1 + random() % 9, 12 + random() % 9}, DType::u16, 0, 4000, seed),
        random() % 3 == 0);
    resources.max_slices = 1 + random() % 5;
    resources.device->max_memory = 1_GiB;
    const Plan roomy = make_plan(pipeline, scan.layout(), resources);
    resources.device->max_memory =
        roomy.device_least + random() % (2 * (roomy.device_peak - roomy.device_least) + 1);
    emulator::reset({.order = seed % 2 == 0 ? emulator::Order::lazy : emulator::Order::hasty});
    run();
    expect_plain_results();
  }
}

}  // namespace
}  // namespace sinoflow::testing
