#include "tests/program/workbench.hpp"
#include "tests/support/read_volume.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class Running : public Workbench {
 protected:
  const PhantomOptions small{.shape = {45, 6, 64}};
};

TEST_F(Running, FindsTheAxisAndReconstructsThePhantom) {
  const PhantomOptions phantom{.shape = {241, 9, 160}, .axis_offset = -4.25, .defects = false};
  prepare(phantom,
          {steps::flat_field, steps::minus_log, steps::centre, steps::lprec, steps::rescale, steps::images});

  const Ending ending = run("a");

  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(ending.err, "");
  EXPECT_NEAR(report("a").at("side_outputs").at("centering").at("centre_of_rotation").real(),
              phantom_axis(phantom), 0.25);
  const Array truth({160, 9, 160}, DType::f32, [&](std::size_t i, std::size_t row, std::size_t j) {
    return phantom_attenuation(phantom, static_cast<double>(j) - 80, static_cast<double>(i) - 80, row);
  });
  // What is left is noise, and the blur of edges that the truth has sharp.
  EXPECT_LT(relative_error(read_volume(out("a") / "slices-httomolibgpu-LPRec3d_tomobar.h5"), truth), 0.2);
  EXPECT_EQ(names_in(out("a") / "images8bit_tif").size(), 9);
}

TEST_F(Running, LeavesItsRecordsAndResultsAndNothingElse) {
  prepare(small, steps::with_phase);
  const Ending ending = run("a", {"--max-memory=least"});
  EXPECT_THAT(names_in(out("a")), ElementsAre("debug.log", "images8bit_tif", "pipeline.yaml", "report.html",
                                              "report.json", "slices-tomopy-recon-gridrec.h5", "user.log"));
  EXPECT_THAT(ending.out,
              AllOf(HasSubstr("Section 3 of 3"), HasSubstr("centre_of_rotation = "), Not(HasSubstr("\r"))));
  EXPECT_THAT(read_file(out("a") / "user.log"), HasSubstr("Finished in"));

  const Value written = report("a");
  EXPECT_EQ(written.at("format_version"), Value(1));
  EXPECT_EQ(written.at("status"), Value("completed"));
  EXPECT_GT(bytes_at(written, "measured_peak_bytes"), 1_MiB);
  if (std::filesystem::exists("/proc/self/io")) {
    const Bytes result = std::filesystem::file_size(out("a") / "slices-tomopy-recon-gridrec.h5");
    EXPECT_GT(bytes_at(written, "read_bytes"), result);
    EXPECT_GT(bytes_at(written, "written_bytes"), result);
  }
  EXPECT_EQ(bytes_at(written, "planned_peak_bytes"), bytes_at(written, "budget_bytes"));
  const Value& second = written.at("sections").list().at(1);
  EXPECT_EQ(second.at("pattern"), Value("sinogram"));
  EXPECT_GT(second.at("blocks").integer(), 0);
  const Value& method = second.at("methods").list().at(2);
  EXPECT_EQ(method.at("method"), Value("recon"));
  EXPECT_EQ(method.at("device"), Value("cpu"));
  EXPECT_GT(method.at("seconds").real(), 0);
}

TEST_F(Running, TheCopyOfThePipelineRunsAgainToTheSameBits) {
  prepare(small, steps::everyday);
  ASSERT_EQ(run("a").status, 0);
  pipeline = out("a") / "pipeline.yaml";
  ASSERT_EQ(run("b").status, 0);
  EXPECT_EQ(results("a"), results("b"));
}

TEST_F(Running, NeverReplacesTheUsersOwnPipelineByItsCopy) {
  prepare(small, steps::everyday);
  const std::string original = read_file(pipeline);
  ASSERT_EQ(run("..").status, 0);
  EXPECT_EQ(read_file(pipeline), original);
}

TEST_F(Running, NeverReplacesItsScanByAResult) {
  scan = folder / "sample.h5";
  prepare(small, {steps::flat_field, steps::gridrec});
  std::filesystem::create_directory(folder / "out");
  const std::string original = read_file(scan);
  const Ending ending = run("..", {"--recon-filename-stem", "sample"});
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, HasSubstr("which this run reads"));
  EXPECT_EQ(read_file(scan), original);
}

TEST_F(Running, TakesNoMoreThreadsThanTheAddressSpaceAllows) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizers need the whole address space";
  prepare(small, steps::everyday);
  const Ending ending =
      run("a", {"--threads", "1000", "--device", "cpu"}, after("ulimit -s 8192 && ulimit -v 1000000"));
  EXPECT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(status_of("a"), "completed");
}

TEST_F(Running, FlagsChooseWhatIsSavedAndWhere) {
  prepare(small, {steps::flat_field, steps::gridrec});
  ASSERT_EQ(sinoflow({"run", "--save-all", scan, "--recon-filename-stem=mine", pipeline, folder / "new/deep",
                      "--continuous-scan-subset", "20", "030", "--syslog-port", "514", "--mpi-abort-hook"})
                .status,
            0);
  const std::string name = names_in(folder / "new/deep").at(0);
  EXPECT_THAT(name, MatchesRegex("[0-9]{2}-[0-9]{2}-[0-9]{4}(_[0-9]{2}){3}_output"));
  EXPECT_THAT(names_in(folder / "new/deep" / name), Contains("mine.h5"));
  EXPECT_EQ(read_volume(folder / "new/deep" / name / "task_1-httomolibgpu-dark_flat_field_correction.h5")
                .shape()
                .angles,
            10);
}

TEST_F(Running, AFailedWriteLeavesNoScratchAndNoPartialResult) {
  prepare({.shape = {45, 32, 256}}, steps::with_phase);
  // In blocks of 512 bytes: the store fits, and the reconstruction does not.
  const Ending ending = run("a", least, after("ulimit -f 8192"));
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, AllOf(HasSubstr("error: "), HasSubstr("too large"), Not(HasSubstr("HDF5-DIAG"))));
  EXPECT_EQ(names_in(out("a")), records);
  EXPECT_EQ(status_of("a"), "failed");
  EXPECT_EQ(report("a").at("sections").list().size(), 1);
}

}  // namespace
}  // namespace sinoflow::testing
