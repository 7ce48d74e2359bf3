#include "stores/temporary_file.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TemporaryFile, NamesAFolderThatItCannotWriteIn) {
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { const TemporaryFile file(folder / "absent"); }),
              HasSubstr("absent: No such file"));
}

TEST(TemporaryFile, IsSweptAwayOnlyWhenItsOwnerHasDied) {
  const TemporaryFolder folder;
  folder.write("theirs.h5", "");
  const pid_t child = fork();
  if (child == 0) {
    const TemporaryFile abandoned(folder.path());
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  const TemporaryFile live(folder.path());
  ASSERT_EQ(names_in(folder.path()).size(), 3);

  sweep_temporary_files(folder.path());

  EXPECT_THAT(names_in(folder.path()), ElementsAre(live.path().filename(), "theirs.h5"));
}

}  // namespace
}  // namespace sinoflow::testing
