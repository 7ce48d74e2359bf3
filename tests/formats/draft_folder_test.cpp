#include "formats/storage/draft_folder.hpp"

#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;

TEST(DraftFolder, LeavesAnOlderResultAloneUntilItIsPublished) {
  const TemporaryFolder parent;
  parent.write("a/older", "");
  DraftFolder(parent.path(), "a").files().write("lost", {});
  EXPECT_THAT(names_in(parent.path()), ElementsAre("a"));

  DraftFolder draft(parent.path(), "a");
  draft.files().write("newer", {});
  EXPECT_THAT(names_in(parent / "a"), ElementsAre("older"));
  draft.publish();
  EXPECT_THAT(names_in(parent / "a"), ElementsAre("newer"));
}

TEST(DraftFolder, ClearsWhatAKilledRunLeftButNotWhatALiveOneWrites) {
  const TemporaryFolder parent;
  parent.write(".a.partial/new/left", "");
  DraftFolder draft(parent.path(), "a");
  draft.files().write("own", {});
  EXPECT_THAT(error_of([&] { const DraftFolder second(parent.path(), "a"); }),
              ::testing::HasSubstr("another run"));
  draft.publish();
  EXPECT_THAT(names_in(parent / "a"), ElementsAre("own"));
}

}  // namespace
}  // namespace sinoflow::testing
