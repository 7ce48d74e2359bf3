// A fault at each write, sync and rename of a run in turn.
#include <algorithm>
#include <csignal>
#include <random>

#include "tests/program/faulty_bench.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class EachFault : public FaultyBench {
 protected:
  void SetUp() override {
    const Words steps{steps::flat_field, steps::phase,      steps::centre,  steps::gridrec,
                      steps::median,     steps::statistics, steps::rescale, steps::images};
    prepare({.shape = {5, 5, 64}, .seed = 2}, steps);
    ASSERT_EQ(run("earlier").status, 0);
    earlier_ = results("earlier");
    prepare({.shape = {5, 4, 64}}, steps);
    ASSERT_EQ(run("right", tight).status, 0);
    ASSERT_GT(spilled(report("right")), 0);
    right_ = results("right");
  }

  void try_each_call(const Words& kinds) {
    // The sanitizers' runs are slow.
    const int stride = is_sanitized ? 29 : 1;
    int call = 1;
    while (try_call(call, kinds) && !HasFailure()) call += stride;
    EXPECT_GT(call, 60);
    if (stride > 1) return;
    EXPECT_GT(resumes_that_kept_work_, 0);
  }

 private:
  /// False once the run has no more calls.
  bool try_call(int call, const Words& kinds) {
    const DiskFault fault{kinds[random_() % kinds.size()], "", call};
    const Words place = toss() ? scratch_elsewhere : Words();
    // Only such a run keeps its work after an error. It would refuse a folder with the report of another.
    const bool is_requeued = fault.kind != "SIGKILL" && random_() % 3 > 0;
    std::filesystem::remove_all(out("a"));
    std::filesystem::copy(out("earlier"), out("a"), std::filesystem::copy_options::recursive);
    if (is_requeued) std::filesystem::remove(out("a") / "report.json");

    const Ending ending = run_with("a", fault, tight + place + (is_requeued ? resume : Words()));
    if (ending.err.find("fault at ") == std::string::npos) {
      EXPECT_EQ(ending.status, 0) << ending.err;
      return false;
    }
    SCOPED_TRACE(fault.kind + " at call " + std::to_string(call) + ": " + ending.err);
    expect_nothing_false(ending);
    if (fault.kind == "SIGKILL") {
      EXPECT_EQ(ending.status, 128 + SIGKILL);
    } else {
      expect_clear_error(ending, is_requeued);
    }
    expect_recovery(place + (toss() ? tight : Words{"--threads", "1"}));
    return true;
  }

  void expect_nothing_false(const Ending& ending) const {
    const Hashes found = results("a");
    for (const char* product : {"slices-", "images"})
      EXPECT_THAT(files_of(product, found), AnyOf(files_of(product, earlier_), files_of(product, right_)));
    if (!has_status("completed") && std::filesystem::exists(out("a") / "report.html") && has_report()) {
      EXPECT_EQ(read_file(out("a") / "report.html").find(">completed<"), std::string::npos);
    }
    if (has_earlier_report()) {
      EXPECT_EQ(found, earlier_);
    } else if (ending.status == 0 || has_status("completed")) {
      EXPECT_TRUE(has_status("completed"));
      EXPECT_EQ(found, right_);
    }
  }

  void expect_clear_error(const Ending& ending, bool is_requeued) const {
    if (ending.status == 0) return;  // Not every call matters.
    EXPECT_EQ(ending.status, 1);
    EXPECT_THAT(ending.err, ContainsRegex("error: cannot .*(No space left on device|Input/output error)"));
    EXPECT_FALSE(has_status("running") || has_status("completed"));
    if (is_requeued) return;
    EXPECT_FALSE(std::filesystem::exists(out("a") / ".unfinished"));
    EXPECT_THAT(names_in(scratch), IsEmpty());
  }

  void expect_recovery(const Words& flags) {
    const bool had_begun = !has_earlier_report();
    Ending ending = run_with("a", {}, flags + resume);
    if (!had_begun) {
      EXPECT_THAT(ending.err, HasSubstr("the scan has changed"));
      ending = run_with("a", {}, flags);
    }
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_EQ(results("a"), right_);
    EXPECT_EQ(report("a").at("side_outputs"), report("right").at("side_outputs"));
    EXPECT_EQ(names_but_page("a"), names_but_page("right"));
    EXPECT_THAT(names_in(scratch), IsEmpty());
    if (resumed_slices("a") > 0) ++resumes_that_kept_work_;
  }

  /// A run that cannot write its page has still finished.
  Words names_but_page(const std::string& name) const {
    Words names = names_in(out(name));
    std::erase(names, "report.html");
    return names;
  }

  static Hashes files_of(const std::string& product, Hashes hashes) {
    std::erase_if(hashes, [&](const auto& entry) { return !entry.first.starts_with(product); });
    return hashes;
  }

  bool has_report() const { return std::filesystem::exists(out("a") / "report.json"); }
  bool has_status(const std::string& word) const { return has_report() && status_of("a") == word; }
  bool has_earlier_report() const { return has_report() && report("a") == report("earlier"); }
  bool toss() { return random_() % 2 == 0; }

  std::mt19937 random_{7};
  Hashes earlier_;
  Hashes right_;
  int resumes_that_kept_work_ = 0;
};

TEST_F(EachFault, AKillLeavesNothingFalseAndCanBeResumed) { try_each_call({"SIGKILL"}); }

TEST_F(EachFault, AnErrorIsToldLeavesNothingFalseAndCanBeResumed) { try_each_call({"ENOSPC", "EIO"}); }

}  // namespace
}  // namespace sinoflow::testing
