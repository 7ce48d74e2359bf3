#include "loaders/frames/gatherer.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

TEST(Gatherer, DropsWhatItHadToFetchOnlyIfAskedTo) {
  const TemporaryFolder folder;
  const std::string text(256_KiB, 'x');
  const InputFile file(folder.write("frames", text));
  const Descriptor descriptor(open(file.path().c_str(), O_RDWR | O_CLOEXEC));
  const auto is_resident = [&] {
    void* const page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, descriptor.get(), 0);
    unsigned char state = 0;
    EXPECT_EQ(mincore(page, 1, &state), 0);
    munmap(page, 1);
    return (state & 1U) != 0;
  };
  const auto is_resident_after_gathering = [&](bool drops_behind) {
    std::vector<std::byte> staging(Gatherer::staging_bytes({}, 0));
    std::string values(text.size(), ' ');
    Workers workers(1);
    Gatherer gatherer(staging, workers, drops_behind);
    gatherer.select(file.path(), {});
    gatherer.add(0, text.size() / 2, reinterpret_cast<std::byte*>(values.data()));
    gatherer.flush();
    EXPECT_TRUE(values == text);
    return is_resident();
  };
  ASSERT_EQ(fsync(descriptor.get()), 0);  // Dirty pages cannot be dropped.
  file.forget(0, text.size());
  if (is_resident()) GTEST_SKIP() << "this file system keeps its files in memory";

  EXPECT_FALSE(is_resident_after_gathering(true));
  EXPECT_TRUE(is_resident_after_gathering(false));
}

}  // namespace
}  // namespace sinoflow::testing
