// The program under mpirun. tests/cluster has the many combinations, on threads.
#include <csignal>
#include <fstream>
#include <thread>

#include "tests/program/workbench.hpp"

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

#ifdef SINOFLOW_MPIRUN
constexpr std::string_view mpirun_program = SINOFLOW_MPIRUN;
#else
constexpr std::string_view mpirun_program;
#endif

class Ranks : public Workbench {
 protected:
  void SetUp() override {
    if (mpirun_program.empty()) GTEST_SKIP() << "this build has no MPI";
    if (!peak_is_measurable) GTEST_SKIP() << "the sanitizers would report the MPI library's leaks";
    // For Open MPI 4 and 5: as any user, on any number of cores, and without a search for networks.
    for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                                      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                      {"OMPI_MCA_pml", "ob1"},
                                      {"OMPI_MCA_btl", "^tcp,openib,ofi,uct,usnic"},
                                      {"MPIEXEC_TIMEOUT", "120"}})
      setenv(name, value, 1);
  }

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
    for (const Value& rank : at(whole, "ranks").list()) values.push_back(bytes_at(rank, key));
    return values;
  }

  /// Every file but the records: HDF5 by its voxels, and the others by their bytes.
  std::map<std::string, std::size_t> all_results(const std::string& name) const {
    std::map<std::string, std::size_t> hashes = results(name);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(out(name))) {
      if (entry.is_regular_file() && entry.path().parent_path() != out(name))
        hashes[entry.path().lexically_relative(out(name))] =
            std::hash<std::string>()(read_file(entry.path()));
    }
    return hashes;
  }

  /// Runs into "alone" and "shared". Only the second gets `limits`.
  void expect_the_same_on(int ranks, const Words& flags = {}, const Words& limits = {}) {
    ASSERT_EQ(run("alone", flags).status, 0);
    const Ending ending = run_on(ranks, "shared", flags + limits);
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_THAT(all_results("alone"), Not(IsEmpty()));
    EXPECT_EQ(all_results("shared"), all_results("alone"));
    EXPECT_EQ(names_in(out("shared")), names_in(out("alone")));
    EXPECT_EQ(at(report("shared"), "side_outputs"), at(report("alone"), "side_outputs"));
    EXPECT_TRUE(pictures("shared") == pictures("alone"));
    // One rank speaks, and no progress bar goes into a file.
    EXPECT_THAT(ending.out, AllOf(HasSubstr("Finished"), Not(ContainsRegex("Finished.*Finished|\r"))));
  }

  const Words least{"--max-memory", "least"};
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
  EXPECT_GE(at(report("shared"), "side_outputs").map().size(), 4);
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
  EXPECT_EQ(at(report("a"), "status"), Value("failed"));
  EXPECT_THAT(at(report("a"), "error").text(), HasSubstr("rank 2"));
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

TEST_F(Ranks, StopAtASignalToOneAndResumeAsAnotherNumber) {
  // The median, in the second section, takes long enough for the signal to come.
  prepare({.shape = {45, 48, 128}},
          {steps::flat_field, steps::gridrec, steps::statistics, steps::rescale,
           step_text("httomolibgpu.misc.corr.median_filter", "kernel_size: 7", saved)});
  ASSERT_EQ(run("whole").status, 0);

  const Words noting_its_id = after("echo $$ > '" + (folder / "id").string() + "'");
  Process stopped(mpirun(1) + noting_its_id + command("a", least) + Words{":", "-n", "2"} +
                  command("a", least));
  const auto has_second_section_begun = [&] {
    std::error_code ignored;
    return std::filesystem::exists(out("a") / "user.log", ignored) &&
           read_file(out("a") / "user.log").find("Section 2") != std::string::npos;
  };
  for (int waited = 0; waited < 20'000 && !has_second_section_begun(); ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  ASSERT_EQ(kill(std::stoi(read_file(folder / "id")), SIGTERM), 0);
  EXPECT_EQ(stopped.wait().status, 128 + SIGTERM);
  EXPECT_EQ(at(report("a"), "status"), Value("interrupted"));

  const Ending resumed = run_on(2, "a", {"--resume"});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_GT(bytes_at(report("a"), "resumed_slices"), 0);
  EXPECT_EQ(results("a"), results("whole"));
}

class JobScript : public Ranks {
 protected:
  /// Runs what `plan --sbatch` prints, from another folder, and with the limits that SLURM would give it.
  Ending submit(const std::string& script) const {
    const auto srun =
        folder.write("bin/srun", "#!/bin/sh\nwhile [ \"${1#--}\" != \"$1\" ]; do shift; done\nexec " +
                                     std::string(mpirun_program) + " -n \"$TASKS\" \"$@\"\n");
    permissions(srun, std::filesystem::perms::owner_all);
    const std::size_t tasks = request(script, "ntasks");
    const std::size_t memory =
        request(script, "mem") + request(script, "mem-per-cpu") * request(script, "cpus-per-task") * tasks;
    return Process({"env", "PATH=" + srun.parent_path().string() + ":" + std::getenv("PATH"),
                    "TASKS=" + std::to_string(tasks), "SLURM_MEM_PER_NODE=" + std::to_string(memory),
                    "TMPDIR=" + folder.path().string(), "bash", folder.write("job.sh", script)})
        .wait();
  }

  /// 0 where it makes none of that name.
  static std::size_t request(const std::string& script, const std::string& name) {
    const std::string start = "\n#SBATCH --" + name + "=";
    const std::size_t found = script.find(start);
    return found == std::string::npos ? 0 : std::stoul(script.substr(found + start.size()));
  }

  std::string script_for(const Words& arguments) const {
    const Ending ending =
        sinoflow(Words{"plan", "--sbatch"} + arguments, after("cd '" + folder.path().string() + "'"));
    EXPECT_EQ(ending.status, 0) << ending.err;
    return ending.out;
  }
};

TEST_F(JobScript, RunsOnRanksWithTheMemoryAndScratchThatItAsksFor) {
  prepare({.shape = {181, 48, 256}}, {steps::flat_field, steps::phase, steps::sort_stripes, steps::gridrec});
  const Bytes budget = bytes_at(plan({"--ranks", "2"}), "least_bytes") + 3_MiB;
  const Words limits{"--ranks", "2", "--threads", "2", "--max-memory", std::to_string(budget)};
  const std::string script = script_for(Words{scan, pipeline, "--out-dir", "out"} + limits);

  const Ending ending = submit(script);
  ASSERT_EQ(ending.status, 0) << script << ending.err;
  const Value done = report("scan_pipeline");
  EXPECT_EQ(at(done, "ranks").list().size(), 2);
  EXPECT_EQ(bytes_at(done, "budget_bytes"), budget);
  EXPECT_EQ(bytes_at(done, "planned_peak_bytes"), bytes_at(plan(limits), "peak_bytes"));
  EXPECT_EQ(bytes_at(done, "threads"), request(script, "cpus-per-task"));
  EXPECT_THAT(spilled(done), AllOf(Gt(0), Le(request(script, "tmp") * 1_MiB)));
  EXPECT_THAT(submit(script).out, HasSubstr("has finished already"));
}

TEST_F(JobScript, AsksForNoMoreThanIsNeededAndKeepsTheUsersTextAsText) {
  prepare({.shape = {45, 4, 64}}, {steps::flat_field, steps::gridrec, steps::rescale, steps::images});
  const std::string odd = "it's $(touch hit) `touch hit` \"*\\\n#SBATCH --time=1";
  std::filesystem::copy(scan, folder / ("-" + odd));
  const Words flags{"--set",
                    "recon.center=30.25",
                    "--set",
                    "save_to_images.subfolder_name=a $b",
                    "--continuous-scan-subset",
                    "0",
                    "50",
                    "--compress-intermediate"};
  ASSERT_EQ(run("direct", flags).status, 0);
  const std::string script = script_for(flags + Words{"--max-memory", "64G", "--out-dir", "out",
                                                      "--create-folder", odd, "./-" + odd, "pipeline.yaml"});

  EXPECT_LT(request(script, "mem"), 256);
  EXPECT_EQ(request(script, "tmp"), 0);
  EXPECT_LT(script.find("\ncd "), script.find("--time=1'"));
  const Ending ending = submit(script);
  ASSERT_EQ(ending.status, 0) << script << ending.err;
  EXPECT_THAT(ending.err, Not(HasSubstr("lowered")));
  EXPECT_EQ(results(odd), results("direct"));
  EXPECT_EQ(at(at(report(odd), "identity"), "pipeline"), at(at(report("direct"), "identity"), "pipeline"));
  EXPECT_FALSE(std::filesystem::exists(folder / "hit"));
}

}  // namespace
}  // namespace sinoflow::testing
