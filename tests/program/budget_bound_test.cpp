#include <fstream>
#include <random>

#include "tests/program/workbench.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

using ::testing::HasSubstr;

class Bound : public Workbench {};

// Its volume, 68 MiB, is far larger than the slack in the libraries' allowance.
const PhantomOptions large{.shape = {361, 192, 256}, .axis_offset = 3.25};

TEST_F(Bound, HoldsFromTheLeastBudgetUpAndThePlanIsClose) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizers take memory of their own";
  prepare(large, steps::with_phase);
  ASSERT_EQ(run("roomy", {"--threads", "1", "--max-memory", "2G"}).status, 0);
  ASSERT_EQ(spilled(report("roomy")), 0);
  const Hashes roomy = results("roomy");

  const Bytes least_bytes = bytes_at(plan(), "least_bytes");
  for (const Bytes budget : {least_bytes, least_bytes + 30_MiB, least_bytes + 70_MiB}) {
    const Words flags{"--threads", "4", "--max-memory", std::to_string(budget)};
    const Bytes planned = bytes_at(plan(flags), "peak_bytes");
    const Ending ending = run("tight", flags);
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_GT(spilled(report("tight")), 0);
    EXPECT_LE(planned, budget);
    EXPECT_LE(ending.peak, planned);
    EXPECT_LE(planned, ending.peak + ending.peak / 10 + 32_MiB);
    EXPECT_EQ(results("tight"), roomy);
    EXPECT_TRUE(pictures("tight") == pictures("roomy"));
  }
}

TEST_F(Bound, TheLeastBudgetIsTheSameEachTime) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizers take memory of their own";
  prepare({.shape = {12, 2, 32}}, steps::everyday);
  const Bytes first = bytes_at(plan(), "least_bytes");
  for (int again = 0; again < 30; ++again) ASSERT_EQ(bytes_at(plan(), "least_bytes"), first);
}

TEST_F(Bound, HoldsForVeryManyFramesAndSteps) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizers take memory of their own";
  std::vector<std::string> many(30, step_text("httomolibgpu.prep.normalize.normalize", "minus_log: false"));
  many.insert(many.end(), {steps::phase, steps::sort_stripes, steps::lprec});
  prepare({.shape = {65'536, 1, 16}}, many);
  const Ending ending = run("a", least);
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_LE(ending.peak, bytes_at(report("a"), "budget_bytes"));
}

TEST_F(Bound, HoldsForASweepWhoseStoresSpill) {
  prepare({.shape = {45, 24, 256}, .compressed = true},
          {steps::dezinger, step_text("sinoflow.methods.flat_field", "references: median, minus_log: false"),
           steps::centre,
           step_text("httomolibgpu.prep.phase.paganin_filter",
                     "distance: !SweepRange {start: 0.001, stop: 0.01, step: 0.001}"),
           steps::gridrec});
  ASSERT_EQ(run("roomy", {"--threads", "3"}).status, 0);
  const Ending tight = run("tight", least);
  ASSERT_EQ(tight.status, 0) << tight.err;
  EXPECT_GT(spilled(report("tight")), 0);
  EXPECT_TRUE(is_sanitized || tight.peak <= bytes_at(report("tight"), "budget_bytes")) << tight.peak;
  EXPECT_EQ(results("tight").size(), 18);
  EXPECT_EQ(results("tight"), results("roomy"));
}

TEST_F(Bound, ThePeakDoesNotGrowWithTheSections) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizers take memory of their own";
  prepare(large, {steps::flat_field, steps::phase, steps::sort_stripes, steps::gridrec});
  const Ending one_pair = run("one", {"--threads", "2", "--max-memory", "2G"});
  set_steps({steps::flat_field, steps::phase, steps::sort_stripes, steps::phase, steps::sort_stripes,
             steps::phase, steps::sort_stripes, steps::gridrec});
  const Ending three_pairs = run("three", {"--threads", "2", "--max-memory", "2G"});
  ASSERT_EQ(report("three").at("sections").list().size(), 6);
  EXPECT_EQ(spilled(report("three")), 0);
  EXPECT_LT(three_pairs.peak, one_pair.peak + large.shape.voxels() * sizeof(float) / 4);
}

std::vector<std::string> draw_steps(std::mt19937& random, const Shape& shape) {
  std::vector<std::string> drawn;
  const auto maybe = [&](const std::string& step) {
    if (random() % 2 == 0) drawn.push_back(step);
  };
  maybe(steps::dezinger);
  drawn.push_back(steps::flat_field);
  maybe(step_text("tomopy.misc.corr.remove_outlier", "dif: 0.1, size: " + std::to_string(2 + random() % 4)));
  maybe(steps::phase);
  if (shape.columns >= 32) maybe(steps::centre);
  maybe(random() % 2 == 0 ? steps::sort_stripes : steps::all_stripes);
  maybe(step_text("httomolibgpu.prep.phase.paganin_filter", "distance: 0.01", saved));
  drawn.push_back(std::array{steps::gridrec, steps::fbp, steps::lprec}.at(random() % 3));
  maybe(steps::median);
  maybe(steps::statistics);
  drawn.insert(drawn.end(), {steps::rescale, steps::images});
  return drawn;
}

TEST_F(Bound, AndTheBitsHoldForAnyShapePipelineBudgetAndThreads) {
  std::size_t runs_that_spilled = 0;
  for (unsigned seed = 0; seed < (is_sanitized ? 8 : 40); ++seed) {
    std::mt19937 random(seed);
    const auto one_of = [&](std::initializer_list<std::size_t> values) {
      return std::data(values)[random() % values.size()];
    };
    const PhantomOptions phantom{
        .shape = {one_of({12, 45, 91, 128}), one_of({1, 2, 5, 17, 33}), one_of({16, 31, 64, 67, 131})},
        .compressed = random() % 3 == 0,
        .seed = seed};
    prepare(phantom, draw_steps(random, phantom.shape));
    const std::string threads = std::to_string(one_of({1, 2, 3, 8, 32}));
    // The sanitizers' memory varies from run to run, and so would the least budget.
    const Bytes budget =
        (is_sanitized ? 0 : bytes_at(plan(), "least_bytes")) + one_of({0, 100_KiB, 1_MiB, 4_MiB, 64_MiB});
    const std::string max_memory = is_sanitized ? "least" : std::to_string(budget);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", " + threads + " threads in " + max_memory + "\n" +
                 read_file(pipeline));
    std::filesystem::remove_all(folder / "out");

    const Ending roomy = run("roomy", {"--threads", "1"});
    const Ending tight = run("tight", {"--threads", threads, "--max-memory", max_memory});

    ASSERT_EQ(roomy.status, 0) << roomy.err;
    ASSERT_EQ(tight.status, 0) << tight.err;
    EXPECT_TRUE(is_sanitized || tight.peak <= budget) << tight.peak;
    EXPECT_GT(results("roomy").size(), 1);
    EXPECT_EQ(results("tight"), results("roomy"));
    EXPECT_EQ(report("tight").at("side_outputs"), report("roomy").at("side_outputs"));
    runs_that_spilled += spilled(report("tight")) > 0 ? 1 : 0;
  }
  EXPECT_GT(runs_that_spilled, 2);
}

/// A memory cgroup below the test's own, where the system lets it make one.
class ChildCgroup {
 public:
  explicit ChildCgroup(Bytes limit) {
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; path_.empty() && std::getline(groups, line);) {
      const std::string own = line.substr(line.find(':', line.find(':') + 1) + 1);
      if (line.find(":memory:") != std::string::npos)
        attempt("/sys/fs/cgroup/memory" + own, "memory.limit_in_bytes", limit);
      if (line.starts_with("0::")) attempt("/sys/fs/cgroup" + own, "memory.max", limit);
    }
  }
  ChildCgroup(const ChildCgroup&) = delete;
  ChildCgroup& operator=(const ChildCgroup&) = delete;
  ~ChildCgroup() { rmdir(path_.c_str()); }

  bool exists() const { return !path_.empty(); }
  Words launcher() const { return after("echo $$ > '" + (path_ / "cgroup.procs").string() + "'"); }

 private:
  void attempt(const std::filesystem::path& parent, const char* limit_file, Bytes limit) {
    const std::filesystem::path child = parent / ("sinoflow-test-" + std::to_string(getpid()));
    std::error_code error;
    if (!std::filesystem::exists(parent / "cgroup.procs", error) ||
        !std::filesystem::create_directory(child, error))
      return;
    if (std::filesystem::exists(child / limit_file) && std::ofstream(child / limit_file)
                                                           << limit << std::flush) {
      path_ = child;
    } else {
      rmdir(child.c_str());
    }
  }

  std::filesystem::path path_;
};

TEST_F(Bound, IsFoundWithoutAFlagInAMemoryCgroup) {
  constexpr Bytes limit = 96_MiB;
  const ChildCgroup cgroup(limit);
  if (is_sanitized || !cgroup.exists()) GTEST_SKIP() << "no memory cgroup can be used here";
  prepare(large, steps::with_phase);
  ASSERT_GT(bytes_at(plan({"--max-memory", "2G"}), "peak_bytes"), limit);

  const Ending found = run("found", {}, cgroup.launcher());
  ASSERT_EQ(found.status, 0) << found.err;
  EXPECT_LT(bytes_at(report("found"), "budget_bytes"), limit);
  EXPECT_GT(spilled(report("found")), 0);

  const Ending overstated = run("overstated", {"--max-memory", "2G"}, cgroup.launcher());
  EXPECT_EQ(overstated.status, 0);
  EXPECT_THAT(overstated.err, HasSubstr("the budget is lowered"));
}

}  // namespace
}  // namespace sinoflow::testing
