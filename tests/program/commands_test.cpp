#include "engine/job/preflight.hpp"
#include "engine/job/progress.hpp"
#include "runtime/host/sizes.hpp"
#include "tests/program/workbench.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using namespace engine;

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

class Commands : public Workbench {
 protected:
  void SetUp() override { prepare({.shape = {45, 6, 64}}, steps::with_phase); }

  /// The message of a run that must be refused with `status` before it has made its folder.
  std::string refusal(int status, const Words& flags = {}, const Words& launcher = {}) const {
    const Ending ending = run("a", flags, launcher);
    EXPECT_EQ(ending.status, status);
    EXPECT_THAT(ending.err, StartsWith("error: "));
    EXPECT_FALSE(std::filesystem::exists(folder / "out"));
    return ending.err;
  }
};

TEST_F(Commands, GiveTheVersionAndHelp) {
  EXPECT_THAT(sinoflow({"--version"}).out, MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(sinoflow({"--help"}).out, HasSubstr("memory-check"));
  EXPECT_THAT(sinoflow({"run", "--help"}).out, AllOf(HasSubstr("--max-memory"), HasSubstr("Example")));
}

TEST_F(Commands, AUsageErrorNamesTheWordAndExitsWithTwo) {
  EXPECT_EQ(sinoflow({}).status, 2);
  EXPECT_THAT(sinoflow({}).err, HasSubstr("Use run, batch, plan"));
  EXPECT_THAT(sinoflow({"batch", "fast"}).err, HasSubstr("sinoflow batch PIPELINE OUT_DIR [SCAN...]\n"));
  EXPECT_THAT(sinoflow({"check", "a", "b", "c"}).err, HasSubstr("sinoflow check PIPELINE [SCAN]\n"));
  EXPECT_THAT(sinoflow({"rnu"}).err, HasSubstr("Did you mean 'run'?"));
  EXPECT_THAT(refusal(2, {"--max-memroy", "1G"}), HasSubstr("Did you mean --max-memory?"));
  EXPECT_THAT(refusal(2, {"--max-memory", "lots"}), AllOf(HasSubstr("--max-memory"), HasSubstr("lots")));
  EXPECT_THAT(refusal(2, {"--threads", "0"}), HasSubstr("--threads"));
  EXPECT_THAT(refusal(2, {"--reslice-dir", "/no/such/folder"}), HasSubstr("/no/such/folder"));
  EXPECT_THAT(refusal(2, {"--continuous-scan-subset", "9", "9"}), HasSubstr("--continuous-scan-subset"));
}

TEST_F(Commands, AFlagThatIsNotSupportedIsRefusedByName) {
  for (const Words& flag : {Words{"--bits-sweep-images", "12"}, Words{"--intermediate-format", "zarr"}}) {
    EXPECT_THAT(refusal(2, flag), AllOf(HasSubstr(flag[0]), HasSubstr("not supported")));
  }
}

TEST_F(Commands, ANumberThatMayBeMinusOneSaysSoWhenItIsWrong) {
  EXPECT_THAT(refusal(2, {"--frames-per-chunk", "-5"}),
              AllOf(HasSubstr("'-5'"), HasSubstr("-1 for the default")));
  EXPECT_THAT(refusal(2, {"--gpu-id", "-5"}), HasSubstr("-1 for the first"));
}

TEST_F(Commands, AFlagWithoutEffectGetsAWarning) {
  set_steps({steps::flat_field});
  const auto warnings = [&](const Request& options) {
    return load_pipeline(engine::pipeline_text(options), options).warnings;
  };
  Request options{
      .pipeline = pipeline, .save_all = true, .frames_per_chunk = 4, .compress_intermediate = true};
  EXPECT_THAT(warnings(options), ::testing::IsEmpty());
  options.frames_per_chunk = 0;
  EXPECT_THAT(warnings(options), ElementsAre(StartsWith("--frames-per-chunk 0 has no effect")));
  set_steps({steps::statistics});
  EXPECT_THAT(warnings(options), ElementsAre(StartsWith("--compress-intermediate has no effect"),
                                             StartsWith("--frames-per-chunk has no effect"),
                                             StartsWith("--save-all has no effect")));
  EXPECT_THAT(warnings({.pipeline = pipeline}), ::testing::IsEmpty());
}

TEST_F(Commands, ALoweredBudgetIsToldOfEvenWhereScratchFilesHaveNoRoom) {
  prepare({.shape = {128, 64, 128}}, {steps::flat_field, steps::phase, steps::sort_stripes});
  const Job job({.scan = scan, .pipeline = pipeline});
  const Bytes without_scratch = job.plan({.threads = 4, .can_spill = false}).least;
  const auto plan_with = [&](Bytes available, Bytes scratch_room) {
    Machine machine{folder.path(), folder.path(), MemoryLimit{available, "a cgroup"}};
    machine.scratch_disk.free = scratch_room;
    return plan_for_machine(job, {.max_memory = 1_GiB, .threads = 4}, machine);
  };
  ASSERT_GT(plan_with(without_scratch, 1_GiB).scratch_disk, 0);

  const Plan plan = plan_with(without_scratch, 0);
  EXPECT_EQ(plan.scratch_disk, 0);
  EXPECT_THAT(plan.warnings, ::testing::Contains(HasSubstr("the budget is lowered")));
  EXPECT_THAT(error_of([&] { plan_with(without_scratch - 1, 0); }),
              AllOf(HasSubstr("scratch files need"), HasSubstr("the budget is lowered")));
}

TEST_F(Commands, ALeastBudgetAboveTheJobsLimitIsRefused) {
  const Job job({.scan = scan, .pipeline = pipeline, .max_memory = {MemoryChoice::Kind::least}});
  EXPECT_TRUE(job.limit_on_given_budget());
  const Bytes needed = job.plan({}).least;
  const auto plan_with = [&](Bytes available) {
    return plan_for_machine(job, {.max_memory = 1_GiB},
                            {folder.path(), folder.path(), MemoryLimit{available, "a cgroup"}});
  };
  EXPECT_LE(plan_with(needed).peak, needed);
  EXPECT_THAT(error_of([&] { plan_with(needed - 1); }),
              AllOf(HasSubstr("this pipeline needs"), HasSubstr("a cgroup")));
}

TEST_F(Commands, TooSmallABudgetIsRefusedWithOneThatWorks) {
  const std::string message = refusal(1, {"--max-memory", "1M"});
  if (is_sanitized) return;
  const std::string enough = size_as_flag(bytes_at(plan(), "least_bytes"));
  EXPECT_THAT(message, HasSubstr("--max-memory " + enough));
  EXPECT_EQ(run("a", {"--max-memory", enough}).status, 0);
}

TEST_F(Commands, ResultsTooLargeForTheDiskAreRefused) {
  prepare({.shape = {2, 4096, 16}}, {step_text("httomolibgpu.recon.algorithm.FBP", "recon_size: 8000")});
  const Bytes needed = bytes_at(plan(), "output_disk_bytes");
  if (std::filesystem::space(folder.path()).available > needed)
    GTEST_SKIP() << "this disk has room for a terabyte";
  EXPECT_THAT(refusal(1), AllOf(HasSubstr("the results need " + format_size(needed)), HasSubstr("free")));
}

TEST_F(Commands, SeveralCopiesUnderALauncherAreRefused) {
  EXPECT_THAT(refusal(1, {}, {"env", "SLURM_STEP_NUM_TASKS=4"}), HasSubstr("one of 4 tasks"));
  EXPECT_THAT(refusal(1, {}, {"env", "PMIX_RANK=2"}), HasSubstr("one of at least 3 tasks (PMIX_RANK)"));
  EXPECT_THAT(refusal(1, {}, {"env", "PALS_RANKID=0", "PALS_LOCAL_SIZE=2", "SLURM_STEP_NUM_TASKS=1"}),
              HasSubstr("one of at least 2 tasks (PALS_RANKID)"));
}

TEST_F(Commands, AMistakeInThePipelineIsRefusedWithItsPlaceAndASuggestion) {
  EXPECT_EQ(sinoflow({"check", pipeline}).status, 0);
  EXPECT_EQ(sinoflow({"check", pipeline, scan}).status, 0);
  set_steps({steps::flat_field, step_text("httomolibgpu.misc.corr.median_filter", "kernal_size: 3")});
  const std::string message = refusal(1);
  EXPECT_THAT(message, AllOf(HasSubstr("pipeline.yaml:3:"), HasSubstr("Did you mean 'kernel_size'?")));
  const Ending checked = sinoflow({"check", pipeline});
  EXPECT_EQ(checked.status, 1);
  EXPECT_EQ(checked.err, message);
}

TEST_F(Commands, CheckWithAScanFindsWhatOnlyTheScanShows) {
  set_steps({step_text("tomopy.recon.rotation.find_center_vo", "ind: 99")});
  EXPECT_EQ(sinoflow({"check", pipeline}).status, 0);
  EXPECT_THAT(sinoflow({"check", pipeline, scan}).err,
              AllOf(HasSubstr("pipeline.yaml:2:"), HasSubstr("'ind' is 99")));
}

TEST_F(Commands, PlanShowsTheSectionsAndTakesEachSpellingOfASize) {
  EXPECT_THAT(sinoflow({"plan", scan, pipeline}).out,
              AllOf(HasSubstr("Section 3 of 3, by sinogram"), HasSubstr("Least budget")));
  EXPECT_EQ(plan().at("sections").list().size(), 3);
  for (const char* size : {"8G", "8g", "8GB", "8GiB", "8192M"})
    EXPECT_EQ(bytes_at(plan({"--max-memory", size}), "budget_bytes"), 8_GiB);
  const Value smallest = plan(least);
  EXPECT_EQ(bytes_at(smallest, "budget_bytes"), bytes_at(smallest, "least_bytes"));
}

TEST_F(Commands, TheDefaultThreadsAreTheCoresOfTheAffinityMask) {
  const Ending ending = sinoflow({"plan", scan, pipeline}, {"taskset", "-c", std::to_string(sched_getcpu())});
  EXPECT_THAT(ending.out, HasSubstr("Threads:       1\n"));
}

TEST_F(Commands, MemoryCheckPrintsGibibytesForAllProcesses) {
  const double one = std::stod(sinoflow({"memory-check", scan, pipeline, "1"}).out);
  EXPECT_NEAR(one, static_cast<double>(bytes_at(plan(), "peak_bytes")) / static_cast<double>(1_GiB), 0.03);
  EXPECT_GT(std::stod(sinoflow({"memory-check", scan, pipeline, "16"}).out), 8 * one);
}

TEST_F(Commands, MethodsPrintsStepsThatCanBePasted) {
  EXPECT_THAT(sinoflow({"methods"}).out, AllOf(HasSubstr("tomopy.prep.stripe"), HasSubstr("save_to_images")));
  EXPECT_THAT(sinoflow({"methods", "minus_lg"}).err, HasSubstr("Did you mean 'minus_log'?"));
  EXPECT_THAT(sinoflow({"methods", "Paganin"}).err, HasSubstr("paganin_filter, paganin_filter_savu"));
  std::string text;
  for (const char* name : {"standard_tomo", "tomopy.normalize", "httomolibgpu.paganin_filter",
                           "tomopy.find_center_vo", "FBP3d_tomobar"})
    text += sinoflow({"methods", name}).out;
  folder.write("pipeline.yaml", text);
  const Ending ending = run("a");
  EXPECT_EQ(ending.status, 0) << ending.err;
}

TEST_F(Commands, PhantomWritesAScanButNeverOverOne) {
  const std::string before = read_file(scan);
  EXPECT_EQ(sinoflow({"phantom", scan}).status, 1);
  EXPECT_EQ(read_file(scan), before);
  scan = folder / "made.nxs";
  EXPECT_EQ(sinoflow({"phantom", scan, "--angles", "20", "--rows", "3", "--columns", "40"}).status, 0);
  EXPECT_THAT(sinoflow({"plan", scan, pipeline}).out, HasSubstr("20 x 3 x 40 uint16"));
}

TEST_F(Commands, ATerminalGetsAProgressBar) {
  const Words on_terminal{"script", "-qec", "'" + program() + "' run scan.nxs pipeline.yaml out",
                          "/dev/null"};
  const Ending ending = Process(after("cd '" + folder.path().string() + "'") + on_terminal).wait();
  EXPECT_EQ(ending.status, 0) << ending.out;
  EXPECT_THAT(ending.out, HasSubstr("\r  [---"));
}

TEST(Progress, GivesTheRateAndTheTimeLeft) {
  const Progress progress{.done = 500, .total = 2000, .seconds = 40};
  EXPECT_EQ(progress.as_line(), "25%, 500 of 2000 slices, 12.5 slices/s, 2 min 00 s left");
  EXPECT_THAT(progress.as_bar(80), StartsWith("  [#####---------------] 25%"));
  EXPECT_EQ(progress.as_bar(30).size(), 30);
}

}  // namespace
}  // namespace sinoflow::testing
