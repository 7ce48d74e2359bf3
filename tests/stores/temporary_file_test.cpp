#include "formats/storage/temporary_file.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stores/scratch/scratch_file.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace stores;

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TemporaryFile, NamesAFolderThatItCannotWriteIn) {
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { const TemporaryFile file(folder / "absent"); }),
              HasSubstr("absent: No such file"));
}

TEST(TemporaryFile, IsPrivateUnlessItIsToBePublished) {
  const TemporaryFolder folder;
  const mode_t mask = umask(0002);
  const TemporaryFile result(folder.path());
  const ScratchFile scratch({.volume = {.shape = {3, 4, 5}}}, folder.path());
  umask(mask);
  EXPECT_EQ(std::filesystem::status(result.path()).permissions(), std::filesystem::perms{0664});
  EXPECT_EQ(std::filesystem::status(scratch.bands().path).permissions(), std::filesystem::perms{0600});
}

TEST(TemporaryFile, IsRemovedOnlyWhenItsOwnerHasDied) {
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
