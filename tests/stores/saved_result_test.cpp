#include "stores/results/saved_result.hpp"

#include <gmock/gmock.h>

#include "tests/stores/through_store.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/read_volume.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace stores;

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::array<std::int64_t, 2> read_pair(const std::filesystem::path& path, const char* name) {
  std::array<std::int64_t, 2> values{-1, -1};
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
  H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  H5Dclose(dataset);
  H5Fclose(file);
  return values;
}

SavedResult save(const std::filesystem::path& path, const Array& array, Pattern pattern,
                 const SavedFormat& format = {}) {
  SavedResult result{{path, path}, array.volume, pattern, {9, 20, 30}, format};
  MemoryBudget budget(format.staging_bytes(array.volume, pattern, io::limits()));
  result.lay_out();
  const std::unique_ptr<Sink> sink = result.open(budget);
  write_all(*sink, array, pattern, 2);
  sink->finish();
  return result;
}

TEST(SavedResult, IsReadByTheHdf5LibraryAndByTheNextSection) {
  const TemporaryFolder folder;
  MemoryBudget nothing(0);
  for (const Shape shape : {Shape{1, 1, 1}, Shape{7, 5, 3}, Shape{6, 7, 6007}}) {
    for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::f32}) {
      for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
        const Array array = Array::random(shape, dtype, 0, 255, 1);
        const SavedResult result = save(folder / "a.h5", array, pattern);

        const Array stored = read_volume(folder / "a.h5");
        EXPECT_TRUE(same_bits(stored, array));
        EXPECT_EQ(stored.volume.angles, array.volume.angles);
        EXPECT_TRUE(same_bits(read_all(*result.read(nothing), array.volume, pattern, 3), array));
      }
    }
  }
  EXPECT_THAT(read_pair(folder / "a.h5", "/data_dims/detector_x_y"), ElementsAre(30, 20));
  EXPECT_THAT(read_pair(folder / "a.h5", "/a.h5"), ElementsAre(0, 0));
}

TEST(SavedResult, SaysHowToUndoAPacking) {
  const TemporaryFolder folder;
  Array array = Array::random({4, 3, 2}, DType::u8, 0, 255, 1);
  array.volume.quantity.packing = Packing{.scale = 0.1, .offset = -3};
  save(folder / "a.h5", array, Pattern::projection);

  const hid_t file = H5Fopen((folder / "a.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  for (const auto& [name, expected] : {std::pair{"scale_factor", 0.1}, {"add_offset", -3.0}}) {
    double value = 0;
    const hid_t attribute = H5Aopen_by_name(file, "/data", name, H5P_DEFAULT, H5P_DEFAULT);
    H5Aread(attribute, H5T_NATIVE_DOUBLE, &value);
    H5Aclose(attribute);
    EXPECT_EQ(value, expected) << name;
  }
  EXPECT_EQ(H5Aexists_by_name(file, "/data", "units", H5P_DEFAULT), 0);
  H5Fclose(file);
}

TEST(SavedResult, GivesEachSlicePagesOfItsOwnHoweverSmallItIs) {
  const TemporaryFolder folder;
  for (const Shape shape : {Shape{200, 1, 3}, Shape{9, 3, 701}}) {
    const Array array(shape, DType::u8, [](std::size_t angle, auto...) { return angle + 1; });
    save(folder / "a.h5", array, Pattern::projection);
    const std::string bytes = read_file(folder / "a.h5");
    const Bytes size = array.volume.slice_bytes(Pattern::projection);
    for (std::size_t slice = 0; slice < shape.angles; ++slice) {
      const std::string page =
          std::string(size, static_cast<char>(slice + 1)) + std::string(io_alignment - size, 0);
      // The last ends with the file.
      const std::size_t place = (bytes + std::string(io_alignment, 0)).find(page);
      EXPECT_TRUE(place != std::string::npos && place % io_alignment == 0) << slice;
    }
  }
}

TEST(SavedResult, KnowsAFileThatWasCutShortOrHasAnotherShape) {
  const TemporaryFolder folder;
  SavedResult result =
      save(folder / "a.h5", Array::random({4, 3, 2}, DType::f32, 0, 1, 1), Pattern::sinogram);
  EXPECT_NO_THROW(result.header());
  SavedResult wider = result;
  ++wider.volume.shape.columns;
  EXPECT_THROW(wider.header(), Error);
  std::filesystem::resize_file(folder / "a.h5", std::filesystem::file_size(folder / "a.h5") - 1);
  EXPECT_THROW(result.header(), Error);
}

TEST(SavedResult, HoldsTheSameInAnyChunksWithinItsStaging) {
  const TemporaryFolder folder;
  const Array array = Array::random({7, 8, 301}, DType::f32, 0, 255, 1);
  for (const SavedFormat format : {SavedFormat{0}, {2}, {3}, {99}, {0, true}, {3, true}, {99, true}}) {
    for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
      MemoryBudget budget(format.staging_bytes(array.volume, pattern, io::limits()));
      const SavedResult result = save(folder / "a.h5", array, pattern, format);

      EXPECT_TRUE(same_bits(read_volume(folder / "a.h5"), array));
      EXPECT_TRUE(same_bits(read_all(*result.read(budget), array.volume, pattern, 5), array));
    }
  }
}

TEST(SavedResult, RefusesChunksThatHdf5CannotHold) {
  const Volume volume{.shape = {2000, 1024, 1024}};
  EXPECT_THAT(error_of([&] { SavedFormat{1024}.staging_bytes(volume, Pattern::projection, {}); }),
              HasSubstr("--frames-per-chunk 1023 or less"));
}

}  // namespace
}  // namespace sinoflow::testing
