// What `plan --sbatch` prints, run by bash with an srun that starts mpirun.
#include "tests/program/mpi_bench.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;

class JobScript : public MpiBench {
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
  EXPECT_EQ(done.at("ranks").list().size(), 2);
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
  EXPECT_EQ(report(odd).at("identity").at("pipeline"), report("direct").at("identity").at("pipeline"));
  EXPECT_FALSE(std::filesystem::exists(folder / "hit"));
}

}  // namespace
}  // namespace sinoflow::testing
