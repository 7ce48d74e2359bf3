// The program under mpirun. tests/cluster has the many combinations, on threads.
#include <csignal>
#include <fstream>

#include "tests/program/faulty_bench.hpp"
#include "tests/program/mpi_bench.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;

class Ranks : public MpiBench {
 protected:
  Words command(const std::string& name, const Words& flags = {}) const {
    return Words{binary} + run_words(name) + flags;
  }
  static Words mpirun(int ranks) { return {std::string(mpirun_program), "-n", std::to_string(ranks)}; }
  Ending run_on(int ranks, const std::string& name, const Words& flags = {}) const {
    return Process(mpirun(ranks) + command(name, flags)).wait();
  }
  /// Once a rank has failed, mpirun would pause for two seconds.
  static Words impatient() { return {"env", "OMPI_MCA_odls_base_sigkill_timeout=0"}; }
  /// Two ranks with the first command, and a third with the second.
  static Ending run_unlike(const Words& usual, const Words& odd) {
    return Process(impatient() + mpirun(2) + usual + Words{":", "-n", "1"} + odd).wait();
  }

  std::vector<Bytes> of_each_rank(const std::string& name, const std::string& key) const {
    const Value whole = report(name);
    std::vector<Bytes> values;
    for (const Value& rank : whole.at("ranks").list()) values.push_back(bytes_at(rank, key));
    return values;
  }

  /// Runs into "alone" and "shared". Only the second gets `limits`.
  void expect_the_same_on(int ranks, const Words& flags = {}, const Words& limits = {}) {
    ASSERT_EQ(run("alone", flags).status, 0);
    const Ending ending = run_on(ranks, "shared", flags + limits);
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_THAT(results("alone"), Not(IsEmpty()));
    EXPECT_EQ(results("shared"), results("alone"));
    EXPECT_EQ(names_in(out("shared")), names_in(out("alone")));
    EXPECT_EQ(report("shared").at("side_outputs"), report("alone").at("side_outputs"));
    EXPECT_TRUE(pictures("shared") == pictures("alone"));
    // One rank speaks, and no progress bar goes into a file.
    EXPECT_THAT(ending.out, AllOf(HasSubstr("Finished"), Not(ContainsRegex("Finished.*Finished|\r"))));
  }
};

TEST_F(Ranks, GiveTheFilesOfOneProcessWithinTheBudgetThatWasPlanned) {
  prepare({.shape = {91, 29, 130}, .axis_offset = 2.5}, steps::with_phase);
  ASSERT_NO_FATAL_FAILURE(expect_the_same_on(3, {}, least));
  EXPECT_GT(spilled(report("shared")), 0);
  EXPECT_THAT(of_each_rank("shared", "slices"), ElementsAre(Gt(0), Gt(0), Gt(0)));
  const Bytes budget = bytes_at(report("shared"), "budget_bytes");
  EXPECT_EQ(budget, bytes_at(plan({"--ranks", "3"}), "least_bytes"));
  EXPECT_THAT(of_each_rank("shared", "measured_peak_bytes"), Each(AllOf(Gt(0), Le(budget))));
}

TEST_F(Ranks, KeepTheBoundWhereTheStoresAreLargerThanIt) {
  prepare({.shape = {361, 192, 512}},
          {steps::flat_field, steps::phase, steps::sort_stripes, steps::statistics});
  constexpr Bytes budget = 90_MiB;
  // By the kernel's figure, with a line for each rank.
  const Words timed{"time", "-f", "%M", "-a", "-o", folder / "peaks"};
  const Ending ending = Process(mpirun(2) + timed + command("a", {"--max-memory", "90M"})).wait();
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_GT(spilled(report("a")), 0);
  std::ifstream peaks(folder / "peaks");
  const auto is_near_budget = AllOf(Gt(budget / 2 / 1_KiB), Le(budget / 1_KiB));
  EXPECT_THAT(std::vector(std::istream_iterator<Bytes>(peaks), {}),
              ElementsAre(is_near_budget, is_near_budget));
}

TEST_F(Ranks, MayBeMoreThanTheSlices) {
  prepare({.shape = {45, 2, 64}}, steps::everyday);
  ASSERT_NO_FATAL_FAILURE(expect_the_same_on(4));
  EXPECT_THAT(of_each_rank("shared", "slices"), ElementsAre(Gt(0), Gt(0), 0, 0));
}

TEST_F(Ranks, FindCentresBehindPaganinAndPercentilesAndWriteZarrLevels) {
  const auto finder = [](const std::string& name) {
    return step_text("httomolibgpu.recon.rotation." + name, "", "id: " + name + ", side_outputs: {cor: cor}");
  };
  prepare({.shape = {61, 27, 96}, .axis_offset = 3.5},
          {steps::flat_field, step_text("httomolibgpu.prep.phase.paganin_filter", "distance: 0.01"),
           steps::centre, finder("find_center_pc"), finder("find_center_360"),
           step_text("sinoflow.methods.reconstruct"), step_text("sinoflow.methods.rescale"),
           step_text("sinoflow.io.save_to_zarr", "resolution_levels: 3, chunks: [2, 64, 64]")});
  ASSERT_NO_FATAL_FAILURE(expect_the_same_on(3));
  EXPECT_GE(report("shared").at("side_outputs").map().size(), 4);
  EXPECT_THAT(names_in(out("shared") / "volume.zarr"), ElementsAre("0", "1", "2", "zarr.json"));
}

TEST_F(Ranks, RelayCompressedResults) {
  prepare({.shape = {45, 11, 64}, .compressed = true}, steps::everyday);
  ASSERT_NO_FATAL_FAILURE(
      expect_the_same_on(3, {"--compress-intermediate", "--frames-per-chunk", "3"}, least));
  const std::string slices = "slices-httomolibgpu-LPRec3d_tomobar.h5";
  EXPECT_EQ(file_size(out("shared") / slices), file_size(out("alone") / slices));
}

TEST_F(Ranks, LeaveASweepToTheFirst) {
  prepare({.shape = {45, 6, 64}},
          {steps::flat_field,
           step_text("tomopy.recon.algorithm.recon", "algorithm: gridrec, center: !Sweep [30, 31, 32]")});
  ASSERT_NO_FATAL_FAILURE(expect_the_same_on(2, {}, least));
  EXPECT_EQ(bytes_at(report("shared"), "budget_bytes"), bytes_at(plan({"--ranks", "2"}), "least_bytes"));
}

TEST_F(Ranks, ShareACard) {
  binary = SINOFLOW_EMULATED_PROGRAM;
  prepare({.shape = {31, 5, 48}}, steps::with_phase);
  ASSERT_NO_FATAL_FAILURE(expect_the_same_on(2, {"--device", "cuda"}));
  const Bytes alone = bytes_at(report("alone"), "device_budget_bytes");
  EXPECT_THAT(bytes_at(report("shared"), "device_budget_bytes"), AllOf(Gt(0), Le(alone / 2)));
}

TEST_F(Ranks, AllEndWithTheMessageOfOneThatFails) {
  prepare({.shape = {91, 192, 256}}, steps::with_phase);
  // In blocks of 512 bytes: MPI's shared memory fits, and the third rank's scratch file does not.
  const Ending ending = run_unlike(command("a", least), after("ulimit -f 10000") + command("a", least));
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(ContainsRegex("error: rank 2, on [^\n]*too large"),
                                Not(ContainsRegex("error: rank.*error: rank"))));
  EXPECT_EQ(status_of("a"), "failed");
  EXPECT_THAT(report("a").at("error").text(), HasSubstr("rank 2"));
  EXPECT_THAT(results("a"), IsEmpty());
}

TEST_F(Ranks, ThatWouldFallOutOfStepAreRefused) {
  prepare({.shape = {45, 24, 64}}, steps::with_phase);
  EXPECT_THAT(run_unlike(command("a"), command("a", {"--max-cpu-slices", "1"})).err,
              ContainsRegex("error: rank 2, on [^\n]*its plan's fingerprint"));
  EXPECT_THAT(run_unlike(command("a"), command("a", least)).err,
              ContainsRegex("error: rank 2, on [^\n]*--max-memory least"));
  EXPECT_FALSE(std::filesystem::exists(out("a")));
}

TEST_F(Ranks, DoNotWaitForOneThatLacksItsScratchFolder) {
  prepare({.shape = {12, 2, 32}}, steps::everyday);
  const Ending ending = run_unlike(command("a"), command("a", {"--reslice-dir", folder / "absent"}));
  EXPECT_EQ(ending.status, 2);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("there is no folder"), HasSubstr("error: rank 2, on ")));
}

TEST_F(Ranks, ThatMpiDoesNotJoinAreRefused) {
  prepare({.shape = {12, 2, 32}}, steps::everyday);
  const Ending ending =
      Process(impatient() + mpirun(1) + Words{"env", "OMPI_COMM_WORLD_SIZE=3"} + command("a")).wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("one of 3 tasks"), HasSubstr("MPI joins 1 of them")));
  EXPECT_FALSE(std::filesystem::exists(out("a")));
}

TEST_F(Ranks, ShareTheRunUnderALauncherThatGivesOnlyTheirRanks) {
  prepare({.shape = {12, 2, 32}}, steps::everyday);
  for (const int ranks : {1, 2}) {
    const Ending ending =
        Process(impatient() + mpirun(ranks) + Words{"env", "-u", "OMPI_COMM_WORLD_SIZE"} + command("a"))
            .wait();
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_EQ(report("a").at("ranks").list().size(), ranks);
  }
}

TEST_F(Ranks, StopAtASignalToOneAndResumeAsAnotherNumber) {
  prepare({.shape = {45, 24, 64}},
          {steps::flat_field, steps::gridrec, steps::statistics, steps::rescale, steps::images});
  ASSERT_EQ(run("whole").status, 0);

  const DiskFault signal{.kind = "SIGTERM", .path = ".tif", .hurries_clock = false};
  const Words slice_by_slice = command("a", least + Words{"--max-cpu-slices", "1"});
  EXPECT_EQ(run_unlike(slice_by_slice, signal.launcher() + slice_by_slice).status, 128 + SIGTERM);
  EXPECT_EQ(status_of("a"), "interrupted");

  const Ending resumed = run_on(2, "a", {"--resume"});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_GT(resumed_slices("a"), 0);
  EXPECT_EQ(results("a"), results("whole"));
}

}  // namespace
}  // namespace sinoflow::testing
