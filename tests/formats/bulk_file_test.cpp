#include "formats/storage/bulk_file.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>

#include "formats/storage/streamed_file.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/usage.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

class ManyRequests : public ::testing::Test {
 protected:
  ManyRequests() {
    std::mt19937_64 random(1);
    std::ranges::generate(memory.as<std::uint64_t>(), random);
  }

  /// Three runs, with gaps between them.
  void expect_round_trip(const std::filesystem::path& path, Bytes start, Bytes size) {
    const Bytes stride = round_up(size, io_alignment) + start;
    std::string expected(start + 3 * stride, '\0');
    std::filesystem::resize_file(path, 0);
    std::filesystem::resize_file(path, expected.size());
    const auto source = [&](std::size_t run) { return memory.bytes().subspan(run * io_alignment, size); };
    for (std::size_t run = 0; run < 3; ++run)
      std::memcpy(&expected[start + run * stride], source(run).data(), size);
    BulkFile file(path, "the file", BulkFile::Use::result);
    file.reserve();
    file.write_runs(3, [&](std::size_t run) {
      return FileRun<const std::byte>{start + run * stride, source(run)};
    });
    file.sync();
    EXPECT_TRUE(read_file(path) == expected) << start << " " << size;
    const Buffer back(budget, "back", size);
    file.read(start + stride, back.bytes());
    EXPECT_TRUE(std::ranges::equal(back.bytes(), source(1)));
  }

  TemporaryFolder folder;
  MemoryBudget budget{1_GiB};
  Buffer memory{budget, "test", 18_MiB};
  IoPool pool{{.cores = 4, .waiting = 12, .mappings = 4}};
};

TEST_F(ManyRequests, PutRunsOfAnySizeAndAlignmentInTheirPlaces) {
  for (const Bytes start : {Bytes{0}, Bytes{100}, 8_KiB}) {
    for (const Bytes size : {Bytes{7}, 256_KiB + 9, 3_MiB})
      expect_round_trip(folder.write("file", ""), start, size);
  }
}

TEST_F(ManyRequests, GoThroughMappingsInTmpfs) {
  if (!std::filesystem::exists("/dev/shm") || !disk_space("/dev/shm").in_memory ||
      disk_space("/dev/shm").free < 60_MiB)
    GTEST_SKIP() << "there is no tmpfs with room";
  const TemporaryFile file("/dev/shm", TemporaryFile::Use::scratch);
  const Bytes written = traffic_so_far().written;
  expect_round_trip(file.path(), 100, 1_MiB + 3);
  expect_round_trip(file.path(), 0, 17_MiB + 1);
  EXPECT_LT(traffic_so_far().written - written, 1_MiB);
}

TEST_F(ManyRequests, AppendALargePieceToANewFile) {
  StreamedFile file(folder / "file", "the file");
  file.append(memory.bytes().first(io_alignment));
  file.append(memory.bytes().subspan(io_alignment, 9_MiB + 5));
  file.close();
  EXPECT_TRUE(read_file(folder / "file") ==
              std::string(reinterpret_cast<char*>(memory.data()), io_alignment + 9_MiB + 5));
}

}  // namespace
}  // namespace sinoflow::testing
