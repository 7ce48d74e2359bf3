#include "runtime/plan/planner.hpp"

#include <gmock/gmock.h>

#include "runtime/host/sizes.hpp"
#include "tests/runtime/toy_methods.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Volume large_scan{.shape = {1801, 2160, 2560}, .dtype = DType::u16};
const ScanLayout plain{.volume = large_scan, .access = {.sinogram = {.scattered = true}}};
const ScanLayout compressed{.volume = large_scan, .access = {.sinogram = {.efficient = false}}};

/// Each section as its pattern and its methods, with ? on a probed one and ( ) round a repeated one, and what
/// holds its output.
std::string outline(const std::vector<std::string>& steps, const ScanLayout& scan) {
  const Pipeline pipeline = make_pipeline(steps);
  const Plan plan = make_plan(pipeline, scan, {});
  std::string text;
  for (const SectionPlan& section : plan.sections) {
    text += std::string(section.pass ? name_of(section.pattern) : "no pass") + ":";
    for (std::size_t step = section.repeated.begin; step < section.repeated.end; ++step) {
      if (plan.trace[step].changes_data()) text += " (" + pipeline.steps[step].name.method + ")";
    }
    for (std::size_t step = section.steps.begin; step < section.steps.end; ++step) {
      text += " " + pipeline.steps[step].name.method;
      for (const PassPlan& probe : section.probes) text += probe.stages.back().does(step) ? "?" : "";
    }
    if (section.store) text += " | " + std::string(name_of(section.store->volume.dtype)) + " | ";
    if (section.handoff == Handoff::saved_result) text += " | file | ";
  }
  return text;
}

const std::vector<std::string> usual{toy("blur"), toy("correct"), toy("peek", "", publishing("c")),
                                     toy("accumulate", by_value_of("c"), saved)};
const std::vector<std::string> crosswise{toy("flip"), toy("accumulate", "", saved)};

TEST(Sections, TheUsualPipelineGoesFromFileToSlicesWithNoStore) {
  EXPECT_EQ(outline(usual, plain), "sinogram: blur correct peek? accumulate");
}

TEST(Fitting, SpareMemoryGoesToAMebibyteOfEachFrameButTheFirstBlockIsThin) {
  const Pipeline pipeline = make_pipeline(usual);
  const Plan plan =
      make_plan(pipeline, plain, {.max_memory = 16_GiB, .waiting_requests = 30, .thickens_reads = true});
  const std::vector<Range> blocks = plan.sections[0].pass->reading.blocks_of({0, large_scan.shape.rows});
  EXPECT_LE(blocks.front().size(), 16);
  EXPECT_GE(blocks[blocks.size() / 2].size() * large_scan.line_bytes(), 1_MiB);
  EXPECT_EQ(plan.io_limits().streams(), 31);
  EXPECT_EQ(make_plan(pipeline, plain, {.waiting_requests = 30}).io_limits().streams(), 1);
}

TEST(Sections, CompressedFramesAreStoredWhileTheyAreStillIntegers) {
  EXPECT_EQ(outline(usual, compressed), "projection: blur | uint16 | sinogram: correct peek? accumulate");
  EXPECT_EQ(outline({toy("accumulate")}, compressed), "projection: | uint16 | sinogram: accumulate");
}

TEST(Sections, AnObserverBehindAProjectionMethodTapsThePassThatFillsTheStore) {
  EXPECT_EQ(
      outline({toy("flip"), toy("peek", "", publishing("c")), toy("accumulate", by_value_of("c"))}, plain),
      "projection: flip peek | float32 | sinogram: accumulate");
}

TEST(Sections, AValueOfTheWholeVolumeEndsASection) {
  const auto steps = [](const std::string& keys) {
    return std::vector{toy("accumulate", "", keys), toy("peak", "", publishing("s")),
                       toy("shift", by_value_of("s"))};
  };
  EXPECT_EQ(outline(steps(""), plain), "sinogram: accumulate peak | float32 | sinogram: shift");
  EXPECT_EQ(outline(steps(saved), plain), "sinogram: accumulate peak | file | sinogram: shift");
}

TEST(Sections, OnlyCheapStepsAreRepeatedOnASavedResult) {
  const auto with = [](const std::string& step) {
    return outline({toy("accumulate", "", saved), step, toy("peak", "", publishing("s")),
                    toy("shift", by_value_of("s"))},
                   plain);
  };
  EXPECT_EQ(with(toy("blur")), "sinogram: accumulate blur peak | file | sinogram: (blur) shift");
  EXPECT_EQ(with(toy("invert")), "sinogram: accumulate invert peak | file | sinogram: (invert) shift");
  EXPECT_EQ(with(toy("blur", "radius: 2")), "sinogram: accumulate blur peak | float32 | sinogram: shift");
  EXPECT_EQ(with(toy("correct")), "sinogram: accumulate correct peak | float32 | sinogram: shift");
}

TEST(Sections, NoStepIsRepeatedThatCouldWaitForTheNextSection) {
  EXPECT_EQ(outline({toy("accumulate", "", saved), toy("peak", "", publishing("s")), toy("blur"),
                     toy("shift", by_value_of("s"))},
                    plain),
            "sinogram: accumulate peak | file | sinogram: blur shift");
}

TEST(Sections, APipelineThatOnlyAsksForASampleHasNoPass) {
  EXPECT_EQ(outline({toy("correct"), toy("peek")}, plain), "no pass: correct peek?");
  EXPECT_EQ(outline({toy("correct", "", saved), toy("peek")}, plain), "projection: correct peek");
  EXPECT_EQ(outline({toy("correct"), toy("peek")}, compressed), "projection: correct peek");
}

TEST(Fitting, TheLeastBudgetFitsAndAByteLessDoesNot) {
  const Pipeline pipeline = make_pipeline(crosswise);
  const Bytes least = make_plan(pipeline, plain, {.threads = 64}).least;
  EXPECT_EQ(make_plan(pipeline, plain, {.max_memory = least, .threads = 64}).peak, least);
  const std::string refusal =
      error_of([&] { make_plan(pipeline, plain, {.max_memory = least - 1, .threads = 64}); });
  EXPECT_THAT(refusal, HasSubstr("--max-memory " + size_as_flag(least)));
  EXPECT_THAT(refusal, HasSubstr("blocks"));
}

TEST(Fitting, CountsWhatAnObserverReserves) {
  const Pipeline pipeline = make_pipeline({toy("accumulate", "", saved)});
  Resources resources{.observer = {"previews", [](const Plan&) { return 5_MiB; }}};
  EXPECT_EQ(make_plan(pipeline, plain, resources).least, make_plan(pipeline, plain, {}).least + 5_MiB);
  resources.max_memory = 1_MiB;
  EXPECT_THAT(error_of([&] { make_plan(pipeline, plain, resources); }), HasSubstr("previews"));
}

TEST(Fitting, NoPlanIsBelowWhatOpeningTheScanTook) {
  const Pipeline pipeline = make_pipeline(usual);
  EXPECT_EQ(make_plan(pipeline, plain, {.opening_peak = 3_GiB}).peak, 3_GiB);
  EXPECT_THAT(error_of([&] { make_plan(pipeline, plain, {.max_memory = 2_GiB, .opening_peak = 3_GiB}); }),
              HasSubstr("While the scan is opened"));
}

TEST(Fitting, ThePeakNeverPassesTheBudget) {
  for (const std::vector<std::string>& steps : {usual, crosswise}) {
    const Pipeline pipeline = make_pipeline(steps);
    for (Bytes budget = make_plan(pipeline, compressed, {}).least; budget < 100_GiB; budget += budget / 2) {
      const Plan plan = make_plan(pipeline, compressed, {.max_memory = budget, .threads = 32});
      EXPECT_LE(plan.peak, budget);
    }
  }
}

TEST(Fitting, TakesNoMoreThanIsUseful) {
  const Pipeline pipeline = make_pipeline(usual);
  const Plan plan = make_plan(pipeline, plain, {.max_memory = 500_GiB, .threads = 8});
  EXPECT_LT(plan.peak, 1_GiB);
  EXPECT_EQ(plan.workers, 8);
  EXPECT_EQ(plan.sections[0].pass->reading.depth, 2);
  EXPECT_EQ(plan.sections[0].pass->writing.depth, 2);
  EXPECT_EQ(plan.scratch_disk, 0);
}

TEST(Fitting, ABlockOfCompressedFramesHasOneForEachWorker) {
  const Pipeline pipeline = make_pipeline(usual);
  ScanLayout scan = compressed;
  scan.reading.per_worker = 20_MiB;
  EXPECT_EQ(make_plan(pipeline, scan, {.max_memory = 8_GiB, .threads = 32}).sections[0].pass->reading.block,
            32);
}

TEST(Fitting, SpillsOnlyWhatDoesNotFit) {
  const Pipeline pipeline = make_pipeline(crosswise);
  const Bytes volume = large_scan.as(DType::f32).bytes();
  const Plan plan = make_plan(pipeline, plain, {.max_memory = volume, .threads = 8});
  EXPECT_GT(plan.scratch_disk, 0);
  EXPECT_LT(plan.scratch_disk, volume / 20);
  EXPECT_THAT(plan.warnings, IsEmpty());
}

TEST(Fitting, AThinStoreThatNearlyFitsStaysMostlyInMemory) {
  const Pipeline pipeline = make_pipeline(crosswise);
  const ScanLayout thin{.volume = {.shape = {1801, 64, 2560}}};
  const Plan roomy = make_plan(pipeline, thin, {.max_memory = 500_GiB, .threads = 2});
  const Plan plan = make_plan(pipeline, thin, {.max_memory = roomy.peak - 1, .threads = 2});
  EXPECT_GT(plan.scratch_disk, 0);
  EXPECT_LT(plan.scratch_disk, thin.volume.bytes() / 5);
}

TEST(Fitting, ThePeakDoesNotGrowWithTheNumberOfSections) {
  std::vector<std::string> steps;
  for (int pair = 0; pair < 4; ++pair) steps.insert(steps.end(), {toy("flip"), toy("accumulate")});
  const Pipeline pipeline = make_pipeline(steps);
  const Plan plan = make_plan(pipeline, plain, {.max_memory = 500_GiB, .threads = 8});
  ASSERT_EQ(plan.sections.size(), 8);
  EXPECT_EQ(plan.scratch_disk, 0);
  EXPECT_LT(static_cast<double>(plan.peak), 1.03 * static_cast<double>(large_scan.as(DType::f32).bytes()));
}

TEST(Fitting, CountsTheStoresWhereScratchIsInMemory) {
  const Pipeline pipeline = make_pipeline(crosswise);
  EXPECT_GT(make_plan(pipeline, plain, {.can_spill = false}).least, large_scan.as(DType::f32).bytes());
  EXPECT_THAT(error_of([&] { make_plan(pipeline, plain, {.max_memory = 4_GiB, .can_spill = false}); }),
              HasSubstr("--reslice-dir"));
}

TEST(Fitting, KeepsToTheMostSlices) {
  const Pipeline pipeline = make_pipeline(usual);
  const ScanLayout small{.volume = {.shape = {20, 500, 16}}};
  const Plan plan = make_plan(pipeline, small, {.max_memory = 1_GiB, .max_slices = 3});
  for (const StagePlan& stage : plan.sections[0].pass->stages) EXPECT_EQ(stage.batch, 2);
}

TEST(Warnings, NameSmallSpillRequestsAndAResultThatIsLost) {
  const Pipeline pipeline = make_pipeline({toy("flip"), toy("accumulate")});
  const Plan plan = make_plan(pipeline, plain, {});
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("requests of only")));
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("is not kept")));
}

}  // namespace
}  // namespace sinoflow::testing
