#include <gmock/gmock.h>
#include <hdf5.h>
#include <sys/stat.h>

#include <cstring>
#include <random>

#include "runtime/host/usage.hpp"
#include "stores/scratch/scratch_folder.hpp"
#include "tests/stores/through_store.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace stores;

using ::testing::IsEmpty;

void expect_round_trip(const Array& array, const BandLayout& layout, std::size_t write_slices,
                       std::size_t read_slices) {
  const TemporaryFolder scratch;
  MemoryBudget budget(layout.memory_bytes() + Buffer::cost(layout.staging_bytes(io::limits())));
  std::unique_ptr<Store> store = ScratchFolder(scratch.path()).make_store(layout, budget);
  write_all(*store, array, layout.written, write_slices);
  store->finish();
  std::unique_ptr<Source> source = std::move(*store).into_source();
  store.reset();

  EXPECT_EQ(names_in(scratch.path()).size(), layout.spills() ? 1 : 0);
  EXPECT_TRUE(same_bits(read_all(*source, array.volume, layout.read, read_slices), array));
  source.reset();
  EXPECT_THAT(names_in(scratch.path()), IsEmpty());
  EXPECT_EQ(budget.leased(), 0);
}

TEST(BandStore, GivesBackWhatItWasGivenInAnyLayout) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const IoPool pool({.cores = 1 + seed % 2, .waiting = seed % 7});
    const auto pattern = [&] { return random() % 2 == 0 ? Pattern::projection : Pattern::sinogram; };
    // Long lines make pieces that are padded and go by direct I/O.
    const std::size_t columns = seed % 8 == 0 ? 4099 : 1 + random() % 40;
    const Array array = Array::random({1 + random() % 11, 1 + random() % 11, columns},
                                      static_cast<DType>(random() % 4), 0, 255, seed);
    BandLayout layout{
        .volume = array.volume, .written = pattern(), .read = pattern(), .band_slices = 1 + random() % 6};
    layout.bands_in_memory = random() % (layout.bands() + 1);
    expect_round_trip(array, layout, 1 + random() % 5, 1 + random() % 5);
  }
}

TEST(BandStore, SpillsBandsLargerThanItsStaging) {
  const Array array = Array::random({9, 5, 70'001}, DType::f32, 0, 1, 1);
  const BandLayout layout{.volume = array.volume, .read = Pattern::sinogram, .band_slices = 3};
  ASSERT_LT(layout.staging_bytes({}), 9 * layout.piece_bytes(0));
  expect_round_trip(array, layout, 9, 3);
}

TEST(BandStore, GivesDiskSpaceBackAsItIsReadAndKeepsTheRest) {
  const Volume volume{.shape = {5, 6, 200'001}};
  const TemporaryFolder scratch;
  MemoryBudget budget(1_GiB);
  const BandLayout layout{.volume = volume, .read = Pattern::sinogram};
  const auto store = ScratchFolder(scratch.path()).make_store(layout, budget);
  const auto on_disk = [&] {
    struct stat status {};
    EXPECT_EQ(stat((scratch / names_in(scratch.path()).at(0)).c_str(), &status), 0);
    return static_cast<Bytes>(status.st_blocks) * 512;
  };
  for_each_block(volume, Pattern::projection, 1, [&](const Block& block) {
    std::memset(block.data, 7, volume.slice_bytes(Pattern::projection));
    store->write(block);
  });
  const Bytes full = on_disk();

  const std::unique_ptr<Source> source = std::move(*store).into_source();
  const std::vector expected(volume.slice_bytes(Pattern::sinogram), std::byte{7});
  for_each_block(volume, Pattern::sinogram, 1, [&](const Block& block) {
    source->read(block);
    source->release_before(block.slices.end);
    EXPECT_EQ(std::memcmp(block.data, expected.data(), expected.size()), 0);
  });
  EXPECT_LT(on_disk(), full / 2);
}

TEST(BandStore, ItsScratchFileIsHdf5) {
  const TemporaryFolder scratch;
  const ScratchFile file({.volume = {.shape = {3, 4, 5}}}, scratch.path());
  const TemporaryFolder elsewhere;  // The store's lock keeps the library off the file itself.
  std::filesystem::copy_file(scratch / names_in(scratch.path()).at(0), elsewhere / "copy");
  EXPECT_GT(H5Fis_hdf5((elsewhere / "copy").c_str()), 0);
}

TEST(BandStore, ItsLeaseCoversItsResidentSizeAsItFillsAndEmpties) {
  for (const Pages pages : {Pages::small, Pages::huge}) {
    const Volume volume{.shape = {64, 48, 4099}};
    const BandLayout layout{volume, Pattern::projection, Pattern::sinogram, 12, 4, pages};
    MemoryBudget budget(1_GiB);
    const Bytes before = resident_bytes();
    const auto expect_covered = [&] { EXPECT_LT(resident_bytes(), before + budget.leased() + 6_MiB); };

    const std::unique_ptr<Store> store = ScratchFolder("").make_store(layout, budget);
    for_each_block(volume, Pattern::projection, 1, [&](const Block& block) {
      store->write(block);
      expect_covered();
      EXPECT_TRUE(block.slices.end > 16 || budget.leased() < volume.bytes() * 3 / 5);
    });
    const std::unique_ptr<Source> source = std::move(*store).into_source();
    for_each_block(volume, Pattern::sinogram, 1, [&](const Block& block) {
      source->read(block);
      source->release_before(block.slices.end);
      expect_covered();
      EXPECT_TRUE(block.slices.end < 24 || budget.leased() < volume.bytes() * 3 / 5);
    });
    EXPECT_EQ(budget.leased(), 0);
  }
}

}  // namespace
}  // namespace sinoflow::testing
