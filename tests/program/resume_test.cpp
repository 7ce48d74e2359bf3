// How a run ends early, and how the next goes on.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "engine/run/run_identity.hpp"
#include "formats/hdf5/file.hpp"
#include "kernels/simd/dispatch.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/json.hpp"
#include "stores/checkpoint/resume_state.hpp"
#include "tests/program/faulty_bench.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;
using namespace engine;

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Turns one byte over, and leaves the file's size and time as they were.
void damage(const std::filesystem::path& file, std::size_t offset) {
  const std::filesystem::file_time_type time = std::filesystem::last_write_time(file);
  const char byte = read_file(file).at(offset);
  std::fstream(file, std::ios::in | std::ios::out)
      .seekp(static_cast<std::streamoff>(offset))
      .put(static_cast<char>(~byte));
  std::filesystem::last_write_time(file, time);
}

/// Of the first voxel of a saved result's second slice.
std::size_t second_slice_in(const std::filesystem::path& file) {
  const hdf5::Dataset data = hdf5::File(file).open("/data");
  return data.locate(data.storage(), Extent{0, 1, 0}).value().offset;
}

/// With just the keys that the states of release 0.1.0 have.
Value without_checksums(const Value& value) {
  if (value.kind() == Value::Kind::list) {
    Value::List items;
    for (const Value& item : value.list()) items.push_back(without_checksums(item));
    return items;
  }
  if (value.kind() != Value::Kind::map) return value;
  Value::Map entries;
  for (const Value::Entry& entry : value.map()) {
    if (entry.key != "headers" && entry.key.find("checksum") == std::string::npos)
      entries.push_back({entry.key, without_checksums(entry.value)});
  }
  return entries;
}

class Resuming : public FaultyBench {
 protected:
  void SetUp() override {
    prepare(phantom, {steps::flat_field, steps::phase, steps::gridrec, steps::images});
  }

  /// Stops the run "a" as it writes to a file with `path` in its name.
  void interrupt(const Words& flags = {}, const std::string& path = "00005.tif", int call = 1) {
    const Ending ending = run_with("a", {"SIGTERM", path, call}, tight + flags);
    ASSERT_EQ(ending.status, 128 + SIGTERM) << ending.err;
  }

  /// The run "a", held up for good at an image.
  std::unique_ptr<Process> start_hanging(bool has_locks = true) {
    auto process = start("a", {"hang", "00005.tif", 1, false, has_locks}, tight + scratch_elsewhere);
    wait_for_image();
    return process;
  }

  void wait_for_image() const {
    const auto has_image = [&] {
      std::error_code ignored;
      return std::ranges::any_of(std::filesystem::directory_iterator(work, ignored), [&](const auto& entry) {
        return std::filesystem::exists(entry.path() / "00005.tif", ignored);
      });
    };
    for (int waited = 0; waited < 60'000 && !has_image(); ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ASSERT_TRUE(has_image());
  }

  /// Resumes with another budget, and compares with a run that was never stopped.
  Ending expect_right_bits(const Words& flags = {}) {
    Ending ending = run_with("a", {}, resume + flags);
    EXPECT_EQ(ending.status, 0) << ending.err;
    EXPECT_EQ(run_with("right", {}, flags).status, 0);
    EXPECT_THAT(results("right"), Not(IsEmpty()));
    EXPECT_EQ(results("a"), results("right"));
    EXPECT_EQ(names_in(out("a")), names_in(out("right")));
    return ending;
  }

  void expect_refusal(const std::string& cause, const Words& flags = {}, const Words& launcher = {}) {
    const std::string state = read_file(work / "rank-0.state");
    const Ending ending = run("a", resume + flags, launcher);
    EXPECT_EQ(ending.status, 1);
    EXPECT_THAT(ending.err, AllOf(HasSubstr("cannot resume"), HasSubstr(cause)));
    EXPECT_EQ(status_of("a"), "interrupted");
    EXPECT_EQ(read_file(work / "rank-0.state"), state);
  }

  std::filesystem::path draft_of(const std::string& start) const {
    const Words names = names_in(work);
    const auto found = std::ranges::find_if(names, [&](const auto& name) { return name.starts_with(start); });
    return work / names.at(found - names.begin());
  }

  const PhantomOptions phantom{.shape = {15, 24, 48}};
  const std::filesystem::path work = out("a") / ".unfinished";
};

TEST_F(Resuming, ASignalIsRecordedAndItsWorkIsKept) {
  for (const auto& [name, signal] : {std::pair{"SIGTERM", SIGTERM}, std::pair{"SIGINT", SIGINT}}) {
    EXPECT_EQ(run_with("a", {name, "00005.tif"}, tight).status, 128 + signal);
    EXPECT_EQ(status_of("a"), "interrupted");
    EXPECT_THAT(read_file(out("a") / "user.log"),
                ContainsRegex(
                    "Stopped by a signal .* [1-9][0-9.]* [KM]iB of unfinished files are kept.* a --resume"));
    EXPECT_EQ(names_in(out("a")), Words{".unfinished"} + records);
  }
  expect_right_bits();
  EXPECT_GE(resumed_slices("a"), 5);
}

TEST_F(Resuming, ARunEndsInOrderThoughASignalComesTwice) {
  EXPECT_EQ(
      run_with("a", {.kind = "SIGINT twice", .path = "00005.tif", .hurries_clock = false}, tight).status,
      128 + SIGINT);
  EXPECT_EQ(status_of("a"), "interrupted");
}

TEST_F(Resuming, TheNextRunSweepsAwayWhatAKilledOneLeft) {
  ASSERT_EQ(run_with("a", {"SIGKILL", "00005.tif"}, tight).status, 128 + SIGKILL);
  ASSERT_TRUE(std::filesystem::exists(work));
  EXPECT_EQ(status_of("a"), "running");
  set_steps({steps::statistics});
  folder.write("out/b/.images8bit_tif.partial/new/00000.tif", "");
  const std::filesystem::path unnamed = out("01-02-2026_03_04_05_output");
  std::filesystem::copy(out("a"), unnamed, std::filesystem::copy_options::recursive);
  ASSERT_EQ(run("b").status, 0);
  EXPECT_EQ(names_in(unnamed), records);
  EXPECT_EQ(names_in(out("b")), records);
  // One with a name may yet be resumed, so only a run into its own folder clears it.
  EXPECT_TRUE(std::filesystem::exists(work));
  ASSERT_EQ(run("a").status, 0);
  EXPECT_EQ(names_in(out("a")), records);
}

TEST_F(Resuming, ASignalEndsARunWhoseDiskHangs) {
  const std::unique_ptr<Process> process = start_hanging();
  process->send(SIGTERM);
  const Ending ending = process->wait();
  EXPECT_EQ(ending.status, 128 + SIGTERM);
  EXPECT_THAT(ending.err, HasSubstr("Stopped by a signal"));
  expect_right_bits(scratch_elsewhere);
}

TEST_F(Resuming, AFolderInUseIsRefusedUntilItsRunIsDead) {
  std::unique_ptr<Process> process = start_hanging();
  for (const Words& flags : {Words(), resume}) {
    const Ending second = run("a", flags + scratch_elsewhere);
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, AllOf(HasSubstr("is in use by another run"), HasSubstr("another OUT_DIR")));
  }
  ASSERT_EQ(run("b", scratch_elsewhere).status, 0);
  process.reset();
  ASSERT_TRUE(std::filesystem::exists(work / "lock"));
  ASSERT_THAT(names_in(scratch), Not(IsEmpty()));

  ASSERT_EQ(run("a", scratch_elsewhere).status, 0);
  EXPECT_EQ(resumed_slices("a"), 0);
  EXPECT_EQ(names_in(out("a")), names_in(out("b")));
  EXPECT_THAT(names_in(scratch), IsEmpty());
}

TEST_F(Resuming, AFolderInUseIsRefusedWhereThereAreNoLocks) {
  const std::unique_ptr<Process> process = start_hanging(false);
  EXPECT_THAT(run_with("a", {.has_locks = false}, {}).err, HasSubstr("is in use by another run"));
}

TEST_F(Resuming, AScanThatVanishesIsAnError) {
  set_steps({steps::flat_field, steps::images});
  const auto expect_failure = [&](const std::string& mishap, const std::string& cause) {
    const Ending ending = run_with("a", {mishap + " " + scan.string(), "00001.tif"}, tight);
    EXPECT_EQ(ending.status, 1);
    EXPECT_THAT(ending.err, HasSubstr(cause));
    EXPECT_EQ(status_of("a"), "failed");
    EXPECT_THAT(results("a"), IsEmpty());
  };
  ASSERT_EQ(sinoflow({"convert", scan, folder / "scan.zarr", "--chunks", "1,24,48"}).status, 0);
  expect_failure("truncate", "scan.nxs is truncated");
  scan = folder / "scan.zarr";
  expect_failure("remove", "has vanished");
}

TEST_F(Resuming, RunsWhereThereIsNothingAndDoesNothingWhereAllIsDone) {
  expect_right_bits();
  EXPECT_EQ(resumed_slices("a"), 0);
  const Value first = report("a");
  const Ending again = run("a", resume);
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.out, HasSubstr("has finished already"));
  EXPECT_EQ(report("a"), first);

  std::filesystem::remove(out("a") / "slices-tomopy-recon-gridrec.h5");
  expect_right_bits();
}

TEST_F(Resuming, RefusesAnotherPipelineBackEndOrScan) {
  interrupt();
  expect_refusal("the pipeline has changed", {"--set", "slices.center=20"});
  expect_refusal("the pipeline has changed", {"--compress-intermediate"});
  if (name_of(active_isa()) != "portable")
    expect_refusal("the back end has changed", {}, {"env", "SINOFLOW_ISA=portable"});
  write_phantom(scan, {.shape = phantom.shape, .seed = 2});
  expect_refusal("the scan has changed");
}

TEST_F(Resuming, RefusesOtherCoefficientsInAFileThatThePipelineNames) {
  const std::string file = folder.write("lens.txt", "xcenter: 24\nycenter: 12\nfactor0: 1\nfactor1: 0.001\n");
  set_steps({steps::flat_field,
             step_text("httomolibgpu.prep.alignment.distortion_correction_proj_discorpy",
                       "metadata_path: '" + file + "'"),
             steps::gridrec, steps::images});
  interrupt();
  folder.write("lens.txt", "xcenter: 24\nycenter: 12\nfactor0: 1\nfactor1: 0.002\n");
  expect_refusal("the pipeline has changed");
}

// With another, this release would refuse to resume the runs of earlier ones.
TEST_F(Resuming, APipelineKeepsItsFingerprintWhereverItsFilesLie) {
  const std::string lens = folder.write("lens.txt", "xcenter: 24\nycenter: 12\nfactor0: 1\nfactor1: 0.001\n");
  const std::string seam = folder.write("seam.txt", "seam_index 24\nblending_width 4\n");
  set_steps({steps::flat_field,
             step_text("httomolibgpu.prep.alignment.distortion_correction_proj_discorpy",
                       "metadata_path: '" + lens + "'"),
             step_text("httomolib.misc.blend.seam_blend_stitched_data",
                       "path_to_stiched_params_file: '" + seam + "'"),
             steps::centre, steps::gridrec, steps::images});
  ASSERT_EQ(run("a").status, 0);
  EXPECT_EQ(report("a").at("identity").at("pipeline"), Value("59fb0bef1520a093"));
}

TEST_F(Resuming, TheBuiltInPipelinesKnowTheirFingerprintsInTheFirstRelease) {
  const std::map<std::string, std::string> released{{"standard", "38b47ed6197d23e9"},
                                                    {"fast", "c2495a02ca7e40ef"},
                                                    {"phase", "7ddd4030e143777f"},
                                                    {"iterative", "d84f7afcea4ddf6d"},
                                                    {"full-turn", "7ac1b00e3d2d16f8"}};
  write_phantom(scan, {.shape = {31, 4, 48}});
  for (const auto& [name, fingerprint] : released) {
    const Request options{.scan = scan, .pipeline = name};
    EXPECT_EQ(RunIdentity::of(Job(options)).pipeline_in_first_release, fingerprint) << name;
  }
}

TEST_F(Resuming, TellsTheTwoCentreSearchesApartOnAFullTurn) {
  const Words full_turn{
      "--set", fmt::format("standard_tomo.rotation_angles={{user_defined: {{start_angle: 0, stop_angle: 360, "
                           "angles_total: {}}}}}",
                           phantom.shape.angles)};
  const auto search_with = [&](const std::string& module) {
    set_steps({step_text(module + ".find_center_vo"), steps::flat_field, steps::phase, steps::gridrec,
               steps::images});
  };
  search_with("httomolibgpu.recon.rotation");
  interrupt(full_turn);
  search_with("sinoflow.methods");
  expect_refusal("the pipeline has changed", full_turn);
}

TEST_F(Resuming, MakesAllSlicesAgainWhereTheFirstReleaseHadOtherMethods) {
  pipeline = "standard";
  ASSERT_EQ(run("whole").status, 0);
  interrupt({}, "slices8bit_tif");
  std::vector<std::string> warnings;
  stores::ResumeState state = stores::read_resume_state(work, warnings).value();
  ASSERT_FALSE(state.published.empty());
  const auto as_first_release = [&](const std::string& fingerprint) {
    state.sinoflow_version = "0.1.0";
    state.identity = Value::Map{{"scan", state.identity.at("scan")},
                                {"pipeline", fingerprint},
                                {"back_end", state.identity.at("back_end")}};
    std::ofstream(stores::state_file(work, 0)) << stores::encode(state);
  };
  as_first_release("c2495a02ca7e40ef");
  expect_refusal("the pipeline has changed");
  as_first_release("38b47ed6197d23e9");
  const Ending resumed = run("a", {"--resume"});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_THAT(resumed.err, HasSubstr("all its slices are made again"));
  EXPECT_EQ(resumed_slices("a"), 0);
  EXPECT_EQ(results("a"), results("whole"));
}

TEST_F(Resuming, DoesTheWorkOfADamagedStateAgain) {
  interrupt();
  std::string state = read_file(work / "rank-0.state");
  state[state.find("\"slices\":[0,") + 10] = '1';
  std::ofstream(work / "rank-0.state") << state;
  EXPECT_THAT(expect_right_bits().err, HasSubstr("rank-0.state is damaged"));
  EXPECT_EQ(resumed_slices("a"), 0);
}

TEST_F(Resuming, MakesDamagedDraftsAgain) {
  interrupt();
  std::filesystem::resize_file(draft_of("images") / "00002.tif", 100);
  std::filesystem::resize_file(draft_of("slices"), std::filesystem::file_size(draft_of("slices")) / 2);
  EXPECT_THAT(expect_right_bits().err, AllOf(HasSubstr("of images32bit_tif is missing, changed"),
                                             HasSubstr("gridrec.h5 is missing, changed")));
}

TEST_F(Resuming, KeepsWhatIsIntactWithoutAWarning) {
  interrupt();
  const Ending ending = expect_right_bits();
  EXPECT_THAT(ending.err, Not(HasSubstr("again")));
  EXPECT_GE(resumed_slices("a"), 15 + 5);
}

TEST_F(Resuming, NoticesOneChangedByteInAnImageOrAmongTheVoxels) {
  interrupt();
  damage(draft_of("images") / "00002.tif", 5000);
  damage(draft_of("slices"), second_slice_in(draft_of("slices")) + 5000);
  EXPECT_THAT(expect_right_bits().err, AllOf(HasSubstr("of images32bit_tif is missing, changed"),
                                             HasSubstr("gridrec.h5 is missing, changed")));
}

TEST_F(Resuming, NoticesOneChangedByteInTheAnglesOrInTheRecordsOfHdf5) {
  const double second_angle = open_scan(scan, {}, {})->layout().volume.angles[1];
  for (const std::string_view place :
       {std::string_view(reinterpret_cast<const char*>(&second_angle), sizeof second_angle),
        std::string_view("sinoflow_format_version"), std::string_view("TREE")}) {
    interrupt();
    damage(draft_of("slices"), read_file(draft_of("slices")).rfind(place));
    EXPECT_THAT(expect_right_bits().err, HasSubstr("gridrec.h5 is missing, changed"));
    const std::string name = "slices-tomopy-recon-gridrec.h5";
    EXPECT_TRUE(read_file(out("a") / name) == read_file(out("right") / name));
  }
}

TEST_F(Resuming, NoticesOneChangedByteInAScratchFile) {
  interrupt(scratch_elsewhere);
  const std::filesystem::path store = scratch / names_in(scratch).at(0);
  damage(store, read_file(store).find_last_not_of('\0'));
  EXPECT_THAT(expect_right_bits(scratch_elsewhere).err, ContainsRegex("the scratch file .* is damaged"));
}

TEST_F(Resuming, NoticesOneChangedByteInAZarrChunk) {
  set_steps(
      {steps::flat_field, steps::gridrec, step_text("sinoflow.io.save_to_zarr", "chunks: [2, 32, 32]")});
  interrupt({}, "/0/c/5/0/0");
  damage(draft_of("volume") / "0/c/1/0/0", 100);
  EXPECT_THAT(expect_right_bits().err, HasSubstr("of volume.zarr is missing, changed"));
}

TEST_F(Resuming, NoticesOneChangedByteInAResultThatHasItsName) {
  set_steps({steps::flat_field, steps::gridrec, steps::statistics, steps::rescale, steps::images});
  const std::filesystem::path result = out("a") / "slices-tomopy-recon-gridrec.h5";
  for (const Words& flags : {Words(), Words{"--compress-intermediate"}}) {
    interrupt(flags);
    EXPECT_THAT(expect_right_bits(flags).err, Not(HasSubstr("again")));
    interrupt(flags);
    damage(result, second_slice_in(result) + 3000);
    EXPECT_THAT(expect_right_bits(flags).err, HasSubstr("gridrec.h5 is missing, changed"));
  }
}

TEST(RunIdentity, RefusesSlicesThatWereMadeWithoutWhatTheScanRecords) {
  const RunIdentity plain{"scan", "pipeline", "the CPU"};
  const RunIdentity flipped{"scan", "pipeline", "the CPU", "flips"};
  flipped.require_unchanged(flipped.as_value(), "out", {});
  EXPECT_THAT(error_of([&] { flipped.require_unchanged(plain.as_value(), "out", {}); }),
              HasSubstr("without the scan's flips"));
}

TEST_F(Resuming, KeepsTheSlicesOfAStateWithoutChecksums) {
  interrupt();
  const std::string state = read_file(work / "rank-0.state");
  const std::string body = to_json(without_checksums(from_json(state.substr(state.find('\n'))).value()));
  std::ofstream(work / "rank-0.state")
      << fmt::format(R"({{"format_version":1,"checksum":"{:016x}"}})", stable_hash(body) + 1) << '\n'
      << body;
  interrupt(resume, "00015.tif");
  EXPECT_THAT(expect_right_bits().err, Not(HasSubstr("again")));
  EXPECT_THAT(read_file(out("a") / "user.log"), Not(HasSubstr("made again")));
  EXPECT_GE(resumed_slices("a"), 15 + 15);
}

TEST_F(Resuming, ACopyOfTheFolderUsesItsOwnStoreAndLeavesTheOriginals) {
  interrupt();
  const Words kept = names_in(work);
  std::filesystem::copy(out("a"), out("b"), std::filesystem::copy_options::recursive);
  EXPECT_THAT(run("b", resume).out, HasSubstr("done before"));
  EXPECT_EQ(names_in(work), kept);
  expect_right_bits();
  EXPECT_EQ(results("b"), results("a"));
}

TEST_F(Resuming, UsesAStoreInTheScratchFolderAfterTwoStops) {
  interrupt(scratch_elsewhere);
  interrupt(scratch_elsewhere + resume, "00015.tif");
  EXPECT_THAT(expect_right_bits(scratch_elsewhere).out, HasSubstr("done before"));
  // The saved result has a thread of its own, which may be two slices behind the images.
  EXPECT_GE(resumed_slices("a"), 15 + 14);
  EXPECT_THAT(names_in(scratch), IsEmpty());
}

TEST_F(Resuming, GoesOnWithZarrOfSeveralLevelsAndWithSnapshots) {
  set_steps({steps::flat_field, steps::phase, steps::gridrec,
             step_text("sinoflow.io.save_to_zarr", "chunks: [2, 32, 32], resolution_levels: 3")});
  interrupt({"--save-snapshots"}, "/0/c/5/0/0");
  expect_right_bits({"--save-snapshots"});
  EXPECT_GE(resumed_slices("a"), 15 + 8);
  EXPECT_EQ(names_in(out("a") / "pipeline_stages_snapshots").size(), 2);
}

TEST_F(Resuming, WritesACompressedResultAgain) {
  interrupt({"--compress-intermediate"});
  expect_right_bits({"--compress-intermediate"});
  EXPECT_GT(resumed_slices("a"), 0);
}

TEST_F(Resuming, GoesOnWithASweep) {
  set_steps({steps::flat_field,
             step_text("tomopy.recon.algorithm.recon",
                       "algorithm: gridrec, center: !SweepRange {start: 16, stop: 32, step: 1}")});
  interrupt();
  expect_right_bits();
  EXPECT_GT(resumed_slices("a"), 0);
}

TEST_F(Resuming, GoesOnWithTheSameDeviceAlone) {
  binary = SINOFLOW_EMULATED_PROGRAM;
  prepare({.shape = {9, 16, 16}}, {steps::flat_field, steps::fbp, steps::images});
  interrupt({"--device", "cuda"});
  expect_refusal("the back end has changed", {"--device", "cpu"});
  expect_right_bits({"--device", "cuda"});
  EXPECT_GE(resumed_slices("a"), 5);
}

}  // namespace
}  // namespace sinoflow::testing
