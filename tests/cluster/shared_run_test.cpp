// Any pipeline, on any ranks, stopped anywhere and resumed, against its steps one by one on the whole volume.
#include <gmock/gmock.h>

#include <mutex>

#include "runtime/execute/task_runner.hpp"
#include "runtime/plan/planner.hpp"
#include "runtime/plan/reference_plan.hpp"
#include "stores/checkpoint/resume_state.hpp"
#include "stores/folder_storage.hpp"
#include "tests/cluster/thread_transport.hpp"
#include "tests/runtime/toy_methods.hpp"
#include "tests/support/plain_run.hpp"
#include "tests/support/read_volume.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace stores;

namespace fs = std::filesystem;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;

class Countdown : public RunObserver {
 public:
  explicit Countdown(std::size_t blocks) : blocks_(blocks) {}

  void progress(std::size_t done, std::size_t /*slices*/) override { seen_ += done > 0 ? 1 : 0; }
  bool wants_to_stop() const override { return seen_ >= blocks_; }
  void warn(const std::string& message) override { warnings.insert(message); }

  std::set<std::string> warnings;

 private:
  std::size_t blocks_;
  std::atomic<std::size_t> seen_ = 0;
};

struct Attempt {
  std::size_t ranks = 1;
  /// Beyond the least budget.
  Bytes room = 1_GiB;
  std::size_t max_slices = 2;
  /// Rank `stopper` stops after that many blocks.
  std::size_t blocks = SIZE_MAX;
  std::size_t stopper = 0;
  /// After `Communicator::finalize`.
  std::function<void(FolderStorage&)> after_stopping = &FolderStorage::keep_scratch_files;
};

struct Result {
  /// What has ended each rank; empty for success.
  std::vector<std::string> endings;
  std::vector<RunRecord> records;
  std::set<std::string> warnings;

  bool is_complete() const { return std::ranges::all_of(endings, &std::string::empty); }
};

Bytes most_planned_for(const std::string& owner, const std::vector<Leases>& passes) {
  Bytes most = 0;
  for (const Leases& leases : passes) most = std::max(most, leases.held_by(owner));
  return most;
}

/// Holds each section of a run that has resumed nothing to its plan, in all and owner by owner.
void expect_leases_as_planned(const Plan& plan, const RunRecord& record) {
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    SCOPED_TRACE("section " + std::to_string(section + 1));
    const SectionRecord& measured = record.sections.at(section);
    const Leases planned = section_leases(plan, section);
    EXPECT_LE(measured.peak_leased,
              std::max(planned.total(), section == 0 ? reference_leases(plan).total() : 0));
    for (const auto& [owner, bytes] : measured.owner_peaks)
      EXPECT_LE(bytes, most_planned_for(owner, leases_by_pass(plan, section))) << owner;
    // Where a single pass makes all slices, the plan is exact, but for the bounds on stores and staging.
    if (plan.ranks > 1 || !plan.sections[section].probes.empty() || measured.blocks == 0) continue;
    for (const auto& [owner, bytes] : planned.items) {
      if (owner == owners::stores || owner == owners::io_staging) continue;
      EXPECT_THAT(measured.owner_peaks, ::testing::Contains(::testing::Pair(owner, bytes)));
    }
  }
}

/// A run folder, and attempts at filling it.
class SharedRun {
 public:
  SharedRun(const std::vector<std::string>& steps, ArrayScan data, SavedFormat format = {})
      : scan(std::move(data)),
        pipeline(make_pipeline(steps)),
        setting{folder.path(), scan.data.shape(), format} {}

  Result attempt(const Attempt& how) {
    std::vector<std::string> damage;
    const std::optional<ResumeState> earlier = read_resume_state(setting.work_folder(), damage);
    Resources resources{.ranks = how.ranks,
                        .resumes = earlier.has_value(),
                        .max_slices = how.max_slices,
                        .caches_results = true};
    resources.waiting_requests = 3;
    resources.saving_bytes = std::bind_front(&SavedFormat::staging_bytes, setting.format);
    resources.max_memory = make_plan(pipeline, scan.layout(), resources).least + how.room;
    Result result{std::vector<std::string>(how.ranks),
                  std::vector<RunRecord>(how.ranks),
                  {damage.begin(), damage.end()}};
    on_ranks(how.ranks, [&](Communicator& communicator) {
      const Plan plan = make_plan(pipeline, scan.layout(), resources);
      MemoryBudget budget(plan.peak_leased);
      Countdown observer(communicator.rank() == how.stopper ? how.blocks : SIZE_MAX);
      FolderStorage storage({.results = setting,
                             .earlier = communicator.is_root() ? earlier : std::nullopt,
                             .warn = [&](const std::string& line) { observer.warn(line); },
                             .seconds_between_checkpoints = 100},
                            communicator);
      std::string& ending = result.endings[communicator.rank()];
      try {
        TaskRunner(plan, scan, storage.parts(), budget, observer, result.records[communicator.rank()],
                   nullptr, &communicator)
            .run();
      } catch (const std::exception& error) {
        ending = error.what();
        storage.save();
        storage.trim_scratch();
      }
      EXPECT_TRUE(communicator.finalize("", ending.empty() ? std::nullopt : std::optional(60.0)));
      if (!ending.empty()) how.after_stopping(storage);
      if (!earlier && ending.empty()) expect_leases_as_planned(plan, result.records[communicator.rank()]);
      if (communicator.is_root()) result.warnings.merge(observer.warnings);
    });
    return result;
  }

  void expect_right(const Result& last) const {
    ASSERT_THAT(last.endings, Each(""));
    const PlainOutcome expected = run_plainly(pipeline, scan);
    for (const RunRecord& record : last.records) EXPECT_EQ(record.side_outputs, expected.side_outputs);
    for (std::size_t step = 0; step < pipeline.steps.size(); ++step) {
      if (const auto& name = pipeline.steps[step].saved_as) {
        EXPECT_TRUE(same_bits(read_volume(folder / *name), expected.volumes[step])) << *name;
      }
    }
  }

  fs::path work_file(const std::string& ending) const {
    for (const auto& entry : fs::directory_iterator(setting.work_folder())) {
      if (entry.path().native().ends_with(ending)) return entry.path();
    }
    return {};
  }

  TemporaryFolder folder;
  ArrayScan scan;
  Pipeline pipeline;
  ResultSetting setting;
};

ArrayScan small_scan() { return ArrayScan(Array::random({13, 24, 10}, DType::u16, 1, 4000, 1)); }

std::size_t seeds(std::size_t usual) {
  const char* const more = std::getenv("SINOFLOW_TEST_SEEDS");
  return more == nullptr ? usual : std::stoul(more);
}

TEST(AnyPipeline, LeasesInEachSectionWhatThePlanCountsForEachOwner) {
  std::set<std::string> seen;
  for (unsigned seed = 0; seed < seeds(120); ++seed) {
    std::mt19937 random(seed);
    const std::vector<std::string> steps = draw_steps(random);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + pipeline_text(steps));
    const Shape shape{2 + random() % 14, 2 + random() % 19, 1 + random() % 400};
    const std::array formats{SavedFormat{}, SavedFormat{3}, SavedFormat{2, true}};
    SharedRun run(steps, ArrayScan(Array::random(shape, DType::u16, 0, 40, seed), random() % 3 == 0),
                  formats[random() % formats.size()]);
    const std::array rooms{Bytes{0}, random() % 400'000, 1_GiB};

    // Each attempt checks its leases.
    const Result result = run.attempt({seed % 2 == 0 ? 1U : 3U, rooms[seed % 3], 1 + random() % 8});

    ASSERT_THAT(result.endings, Each(""));
    for (const SectionRecord& section : result.records.front().sections) {
      for (const auto& [owner, bytes] : section.owner_peaks) seen.insert(owner);
    }
  }
  EXPECT_THAT(
      seen, ::testing::IsSupersetOf({owners::blocks, owners::exchange, owners::io_staging, owners::references,
                                     owners::scratch, owners::stores, "accumulate scratch"}));
}

TEST(AnyPipeline, GivesTheSameOnAnyRanksHoweverOftenItIsStoppedAndResumed) {
  std::size_t resumed = 0;
  std::size_t idle_ranks = 0;
  for (unsigned seed = 0; seed < seeds(50); ++seed) {
    std::mt19937 random(seed);
    const std::vector<std::string> steps = draw_steps(random);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + pipeline_text(steps));
    const Shape shape{1 + random() % 14, 1 + random() % 19, random() % 4 == 0 ? 300 : 1 + random() % 7};
    const std::array formats{SavedFormat{},  SavedFormat{},  SavedFormat{},
                             SavedFormat{3}, SavedFormat{0}, SavedFormat{2, true}};
    SharedRun run(steps, ArrayScan(Array::random(shape, DType::u16, 0, 40, seed), random() % 3 == 0),
                  formats[random() % formats.size()]);
    Result result;
    for (std::size_t stops = random() % 4;; --stops) {
      Attempt how{1 + random() % 4, std::array{Bytes{0}, random() % 200'000, 1_GiB}[random() % 3],
                  1 + random() % 5};
      if (stops > 0) how.blocks = 1 + random() % 9;
      how.stopper = random() % how.ranks;
      result = run.attempt(how);
      if (stops == 0 || result.is_complete()) break;
      EXPECT_THAT(result.endings, Each(::testing::AnyOf("", "the run was interrupted")));
    }
    run.expect_right(result);
    resumed += result.records[0].resumed_slices > 0 ? 1 : 0;
    idle_ranks += std::ranges::count(result.records, 0U, &RunRecord::slices);
  }
  EXPECT_GT(resumed, 8);
  EXPECT_GT(idle_ranks, 2);
}

TEST(Ranks, MakeTheSameFilesAsOneProcess) {
  const std::vector steps{toy("flip"), toy("blur"), toy("accumulate", "", saved)};
  for (const SavedFormat format : {SavedFormat{}, SavedFormat{0}, SavedFormat{5, true}}) {
    SharedRun one(steps, small_scan(), format);
    SharedRun three(steps, small_scan(), format);
    one.expect_right(one.attempt({}));
    const Result result = three.attempt({.ranks = 3});
    for (const RunRecord& record : result.records) EXPECT_THAT(record.slices, Gt(0));
    const std::string name = one.pipeline.steps.back().saved_as.value_or("");
    EXPECT_TRUE(read_file(one.folder / name) == read_file(three.folder / name));
  }
}

TEST(Ranks, CountWhatTheyRepairOnceThoughHalosAreMadeTwice) {
  SharedRun run({toy("invert"), toy("blur", "radius: 3"), toy("accumulate", "", saved)}, small_scan());
  for (const std::size_t row : {0, 7, 8, 23}) run.scan.data.set(2, row, 4, 0);
  EXPECT_THAT(run.attempt({.ranks = 3}).warnings, ElementsAre(HasSubstr("invert: 4 of its values")));
}

TEST(Ranks, AllEndWhenOneFails) {
  SharedRun run({toy("accumulate"), toy("fail", "row: 20"), toy("flip", "", saved)}, small_scan());
  EXPECT_THAT(run.attempt({.ranks = 3}).endings,
              ElementsAre("the run was interrupted", "the run was interrupted", HasSubstr("the toy broke")));
}

const std::vector<std::string> saved_then_scaled{
    toy("flip"), toy("accumulate", "", "id: a, save_result: true"), toy("blur"),
    toy("peak", "", publishing("p")), toy("shift", by_value_of("p"), saved)};

TEST(Resuming, ReadsAnOldStoreAndComputesOnlyTheSlicesThatAreMissing) {
  SharedRun run(saved_then_scaled, small_scan());
  ASSERT_FALSE(run.attempt({.room = 0, .max_slices = 1, .blocks = 13 + 16}).is_complete());
  // The first section would now give something else.
  const Array data = std::exchange(run.scan.data, Array(run.scan.data.volume));
  accumulated_slices = 0;

  const Result result = run.attempt({.ranks = 2});

  EXPECT_THAT(accumulated_slices.load(), ::testing::AllOf(Gt(6), ::testing::Lt(12)));
  EXPECT_GT(result.records[0].resumed_slices, 13 + 12);
  run.scan.data = data;
  run.expect_right(result);
}

TEST(Resuming, AStoreExistsUntilTheRanksHaveFinalizedAndIsThenRemovedUnlessKept) {
  for (const bool leaves : {false, true}) {
    SharedRun run(saved_then_scaled, small_scan());
    const auto stores = [&] {
      return std::ranges::count_if(names_in(run.setting.work_folder()), is_temporary_file);
    };
    const auto after_stopping = [&](FolderStorage& checkpoints) {
      EXPECT_EQ(stores(), 1);  // As a kill would leave it.
      if (leaves) checkpoints.keep_scratch_files();
    };
    ASSERT_FALSE(
        run.attempt({.room = 0, .max_slices = 1, .blocks = 13 + 16, .after_stopping = after_stopping})
            .is_complete());
    EXPECT_EQ(stores(), leaves ? 1 : 0);
  }
}

TEST(Resuming, NoticesDamageAndDoesThatWorkAgain) {
  const std::vector<std::function<void(const SharedRun&)>> damages{
      [](const SharedRun& run) { fs::resize_file(run.work_file(".state"), 200); },
      [](const SharedRun& run) {
        std::string text = read_file(run.work_file(".state"));
        text[text.find("\"slices\":[0,") + 12] ^= 2;
        run.folder.write(run.work_file(".state"), text);
      },
      [](const SharedRun& run) { fs::resize_file(run.work_file(".partial"), 9000); },
      [](const SharedRun& run) { fs::remove(run.work_file(".partial")); },
  };
  for (const auto& damage : damages) {
    SharedRun run(saved_then_scaled, small_scan());
    ASSERT_FALSE(run.attempt({.room = 0, .max_slices = 1, .blocks = 13 + 16}).is_complete());
    damage(run);
    const Result result = run.attempt({});
    run.expect_right(result);
    EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("again")));
  }
}

TEST(Resuming, DoesNotTakeAnOlderResultForItsOwn) {
  SharedRun run(saved_then_scaled, small_scan());
  ASSERT_FALSE(run.attempt({.room = 0, .max_slices = 1, .blocks = 13 + 24 + 3}).is_complete());
  run.folder.write("a-toy-accumulate.h5", "of another run");
  run.expect_right(run.attempt({}));
}

TEST(ResumeState, LeavesOutSideOutputsThatItCannotHoldExactly) {
  ResumeState state;
  state.side_outputs[1]["cor"] = 0.1 + 0.2;
  state.side_outputs[2]["glob_stats"] = Value::List{0.0, std::numeric_limits<double>::infinity()};
  const ResumeState read = decode_resume_state(encode(state)).value();
  state.side_outputs.erase(2);
  EXPECT_EQ(read.side_outputs, state.side_outputs);
}

TEST(ResumeState, OfTheFirstVersionIsRead) {
  const std::optional<ResumeState> state =
      decode_resume_state(R"({"format_version":1,"checksum":"82e3851d3e904fb0"}
{"identity": {"scan":"1","pipeline":"2","back_end":"the CPU with avx2"}, "sinoflow_version": "0.1.0", "warnings": [],
 "side_outputs": [{"step":2,"name":"cor","value":12.25}], "drafts": [{"name":"a.h5","slices":[8,16],"stamp":0}],
 "published": {"images":-2},
 "stores": [{"step":1,"slices":[8,40],"path":"/scratch/sinoflow-temporary-node.1.2","start":4096,"shape":[20,40,2100],
  "type":"float32","written":"projection","read":"sinogram","band_slices":4,"bands_in_memory":1,"origin":0}]})");
  ASSERT_TRUE(state);
  const ResumeState& read = state.value();
  EXPECT_EQ(read.side_outputs.at(2).at("cor"), Value(12.25));
  EXPECT_EQ(read.drafts.at("a.h5").at(0).slices, (Range{8, 16}));
  EXPECT_EQ(read.published.at("images"), UINT64_MAX - 1);
  // The offsets of the bands are part of the format.
  EXPECT_EQ(read.stores.at(0).file.layout.file_offset(3, 5), 45 * 36864);
}

}  // namespace
}  // namespace sinoflow::testing
