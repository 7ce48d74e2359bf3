// Runs on a storage whose requests wait, and so end out of order.
#include <csignal>
#include <random>

#include "tests/program/faulty_bench.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SlowStorage : public FaultyBench {
 protected:
  void SetUp() override {
    prepare({.shape = {48, 64, 256}}, {steps::flat_field, steps::phase, steps::gridrec, steps::statistics,
                                       steps::rescale, steps::images});
    ASSERT_EQ(run("right", least).status, 0);
  }

  static DiskFault slow(const std::string& kind = "", int call = 1, const std::string& path = "") {
    return {.kind = kind, .path = path, .call = call, .is_slow = true};
  }

  static std::int64_t figure(const Ending& ending, const std::string& name) {
    return std::stol(ending.err.substr(ending.err.rfind(name + ": ") + name.size() + 2));
  }

  Words with_spare(Bytes spare) const {
    return {"--max-memory", std::to_string(bytes_at(plan(), "least_bytes") + spare)};
  }
};

TEST_F(SlowStorage, ManyRequestsAreInFlightWithOneThreadAndNoBitChanges) {
  const Ending ending = run_with("a", slow(), {"--threads", "1"});
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_GE(figure(ending, "most reads in flight"), 4);
  EXPECT_GE(figure(ending, "most writes in flight"), 4);
  EXPECT_GT(figure(ending, "overtaken"), 10);
  EXPECT_EQ(results("a"), results("right"));
}

TEST_F(SlowStorage, TheReconstructionIsReadBackOnlyAsFarAsTheBudgetCannotHoldIt) {
  constexpr Bytes volume = 256 * 64 * 256 * sizeof(float);
  const Bytes without = bytes_at(report("right"), "read_bytes") - spilled(report("right"));
  ASSERT_EQ(run_with("all", slow(), {}).status, 0);
  EXPECT_LT(bytes_at(report("all"), "read_bytes"), without - volume * 9 / 10);
  const Bytes budget = bytes_at(report("all"), "planned_peak_bytes") - volume * 3 / 4;
  ASSERT_EQ(run_with("part", slow(), {"--max-memory", std::to_string(budget)}).status, 0);
  EXPECT_THAT(
      bytes_at(report("part"), "read_bytes"),
      ::testing::AllOf(::testing::Gt(without - volume * 9 / 10), ::testing::Lt(without - volume / 10)));
  if (!is_sanitized) {
    EXPECT_LE(bytes_at(report("part"), "measured_peak_bytes"), budget);
  }
  EXPECT_EQ(results("all"), results("right"));
  EXPECT_EQ(results("part"), results("right"));
}

TEST_F(SlowStorage, AFaultAmongRequestsInFlightIsToldAndCanBeResumed) {
  std::mt19937 random(3);
  const Words kinds{"EIO", "ENOSPC", "SIGKILL", "SIGTERM"};
  const Words flags = with_spare(4_MiB) + scratch_elsewhere + resume;
  int kept_work = 0;
  for (int trial = 0; trial < (is_sanitized ? 4 : 24); ++trial) {
    const std::string& kind = kinds[trial % kinds.size()];
    std::filesystem::remove_all(out("a"));
    const Ending ending = run_with("a", slow(kind, static_cast<int>(20 + random() % 300)), flags);
    SCOPED_TRACE(kind + ": " + ending.err);
    ASSERT_THAT(ending.err, HasSubstr("fault at "));
    if (kind.starts_with("SIG")) {
      EXPECT_EQ(ending.status, 128 + (kind == "SIGKILL" ? SIGKILL : SIGTERM));
    } else if (ending.status != 0) {
      EXPECT_THAT(ending.err, ContainsRegex("error: cannot .*(No space left on device|Input/output error)"));
    }
    ASSERT_EQ(run_with("a", slow(), flags).status, 0);
    EXPECT_EQ(results("a"), results("right"));
    EXPECT_THAT(names_in(scratch), IsEmpty());
    kept_work += resumed_slices("a") > 0 ? 1 : 0;
  }
  EXPECT_GT(kept_work, 0);
}

TEST_F(SlowStorage, AReadThatFailsAmongOthersEndsTheRunWithItsCause) {
  for (const int call : {1, 3}) {
    DiskFault fault = slow("EIO", call, "scan.nxs");
    fault.hits_reads = true;
    const Ending ending = run_with("a", fault, {});
    EXPECT_EQ(ending.status, 1);
    EXPECT_THAT(ending.err, ContainsRegex("error: cannot read .*scan.nxs: Input/output error"));
    EXPECT_TRUE(!std::filesystem::exists(out("a")) || results("a").empty());
  }
}

TEST_F(SlowStorage, AllOfEachSectionsTimeIsAccountedFor) {
  const Ending ending = run_with("a", {.hurries_clock = false, .is_slow = true}, {"--monitor", "summary"});
  EXPECT_THAT(ending.out, ContainsRegex("Section 3, limited by writing .*Waiting for output"));
  const Value described = report("a");
  double all = 0;
  for (const Value& section : described.at("sections").list()) {
    double spent = 0;
    for (const Value::Entry& entry : section.at("compute_thread_seconds").map()) spent += entry.value.real();
    EXPECT_NEAR(spent, section.at("seconds").real(), 1e-4);
    all += spent;
  }
  EXPECT_THAT(all / described.at("seconds").real(), ::testing::AllOf(::testing::Gt(0), ::testing::Le(1)));
}

}  // namespace
}  // namespace sinoflow::testing
