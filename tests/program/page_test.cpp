// What report.html says after each kind of ending. tests/interop looks at its pictures.
#include "engine/report/brief_value.hpp"
#include "engine/report/markup.hpp"
#include "tests/program/faulty_bench.hpp"

namespace sinoflow::testing {
namespace {

using namespace engine;

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Markup, EscapesTextAndReplacesInvalidUtf8) {
  EXPECT_EQ(escaped_for_html("<a b='\"'>&é\n"), "&#60;a b=&#39;&#34;&#39;&#62;&#38;é\n");
  // A lead byte must not swallow the bracket after it.
  EXPECT_EQ(escaped_for_html("\xC3<\x1B\xED\xA0\x80\xFF\xE2\x82"), "�&#60;�������");
  EXPECT_EQ(relative_url("javascript:a b#?%/é"), "./javascript%3Aa%20b%23%3F%25/%C3%A9");
}

TEST(BriefValue, HasFewDigitsAndFewItems) {
  EXPECT_EQ(in_brief(Value::List{-0.007831573020666838, 47.25, 1279.2549, 50.0, 123456789, "left"}),
            "[-0.007832, 47.25, 1279.25, 50, 123456789, left]");
  EXPECT_EQ(in_brief(Value::Map{{"scale", 1.6421e-7}}), "{scale: 1.642e-07}");
  EXPECT_EQ(in_brief(Value::List(20, 1)), "[1, 1, 1, 1, 1, 1, 1, 1, ...] (20 in all)");
}

class ReportPage : public FaultyBench {
 protected:
  void SetUp() override {
    prepare({.shape = {24, 8, 32}},
            {steps::flat_field, steps::gridrec, steps::statistics, steps::rescale, steps::images});
  }

  std::string page() const { return read_file(out("a") / "report.html"); }
};

TEST_F(ReportPage, OfAnEarlierRunDoesNotOutliveAKill) {
  ASSERT_EQ(run("a").status, 0);
  ASSERT_THAT(page(), AllOf(HasSubstr(">completed<"), HasSubstr("<img"), Not(HasSubstr("Not seen"))));
  ASSERT_NE(run_with("a", {"SIGKILL", ".unfinished", 3}, tight).status, 0);
  EXPECT_THAT(page(), AllOf(HasSubstr("or it was killed"), Not(HasSubstr("<img"))));
}

TEST_F(ReportPage, NamesACentreThatWasGiven) {
  ASSERT_EQ(run("a", {"--set", "slices.center=14.5"}).status, 0);
  EXPECT_THAT(page(), HasSubstr("<dt>Centre used</dt><dd>14.5, as given</dd>"));
}

TEST_F(ReportPage, SaysWhatFailedAndLinksOnlyToWhatWasFinished) {
  ASSERT_EQ(run_with("a", {"EIO", ".tif", 2}, tight).status, 1);
  EXPECT_THAT(page(), AllOf(HasSubstr(">failed<"), HasSubstr("Input/output error"), HasSubstr(".h5</a>"),
                            Not(HasSubstr("_tif</a>"))));
}

TEST_F(ReportPage, SaysWhatStoppedTheRunAndWhatAResumeHasNotSeen) {
  ASSERT_NE(run_with("a", {"SIGTERM", ".tif", 3}, tight).status, 0);
  EXPECT_THAT(page(), AllOf(HasSubstr(">interrupted<"), HasSubstr("Stopped by a signal")));
  ASSERT_EQ(run_with("a", {}, tight + resume).status, 0);
  EXPECT_THAT(page(), AllOf(HasSubstr(">completed<"), HasSubstr("Not seen since the run was resumed"),
                            HasSubstr("<img alt=\"Slice 4\""), HasSubstr("<img alt=\"Around the axis\"")));
}

TEST_F(ReportPage, GivesFlagsForResumingThatCanBePasted) {
  ASSERT_NE(run_with("day 1/a", {"SIGTERM", ".tif", 3}, tight).status, 0);
  EXPECT_THAT(read_file(out("day 1/a") / "report.html"),
              HasSubstr(escaped_for_html("--output-folder-name 'day 1/a' --resume")));
}

TEST_F(ReportPage, ThatCannotBeWrittenCostsNoResult) {
  std::filesystem::create_directories(out("a") / "report.html" / "in the way");
  const Ending ending = run("a");
  EXPECT_EQ(ending.status, 0);
  EXPECT_THAT(ending.err, HasSubstr("warning: there is no report.html"));
  EXPECT_EQ(status_of("a"), "completed");
  EXPECT_EQ(results("a").size(), 9);
}

}  // namespace
}  // namespace sinoflow::testing
