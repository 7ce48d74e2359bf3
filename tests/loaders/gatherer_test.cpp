#include "loaders/frames/gatherer.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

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
    MemoryBudget budget(Gatherer::staging(0).total({}));
    std::string values(text.size(), ' ');

    Gatherer gatherer(budget, 0, drops_behind);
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

TEST(Gatherer, GivesEachLineItsBytesWhateverItsFileAndPlace) {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  std::array<std::string, 2> files{std::string(3_MiB, ' '), std::string(3_MiB, ' ')};
  for (std::size_t file = 0; file < files.size(); ++file) {
    std::ranges::generate(files[file], [&] { return static_cast<char>(random()); });
    folder.write(std::to_string(file), files[file]);
  }
  const IoPool pool({.cores = 2, .waiting = 5});
  for (int trial = 0; trial < 40; ++trial) {
    SampleType sample;
    sample.swapped = trial % 2 == 1;
    const Bytes conversion = Gatherer::conversion_bytes(sample, 1000);
    MemoryBudget budget(Gatherer::staging(conversion).total(io::limits()));
    Gatherer gatherer(budget, conversion);
    std::string values(8_MiB, '\0');
    std::string expected = values;
    // Runs of lines that adjoin or not, in the file and in memory, and more of them than one batch holds.
    for (Bytes place = 0, runs = 0; runs < 5000 && place < 5_MiB; ++runs) {
      const std::size_t file = runs / (1 + trial * 9) % 2;
      const Bytes size = 2 * (1 + random() % (trial < 20 ? 4 : 1000));
      const Bytes stride = size + random() % 2 * (random() % 2000);
      const Bytes spacing = size + random() % 2 * 2;
      gatherer.select(folder / std::to_string(file), sample);
      for (Bytes offset = random() % 100'000, lines = 1 + random() % (runs % 50 == 0 ? 700 : 3); lines-- > 0;
           offset += stride, place += spacing) {
        gatherer.add(offset, size / 2, reinterpret_cast<std::byte*>(&values[place]));
        for (Bytes byte = 0; byte < size; ++byte)
          expected[place + byte] = files[file][offset + (sample.swapped ? byte ^ 1U : byte)];
      }
    }
    gatherer.flush();
    EXPECT_TRUE(values == expected) << trial;
  }
}

}  // namespace
}  // namespace sinoflow::testing
