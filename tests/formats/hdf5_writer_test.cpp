#include <hdf5.h>

#include <fstream>

#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/hdf5/writer.hpp"
#include "tests/support/array.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Through the library's own driver, as any other program would.
void read_back(const std::filesystem::path& path, const char* name, hid_t type, void* values) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
  EXPECT_GE(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), 0);
  H5Dclose(dataset);
  H5Fclose(file);
}

void write_at(const std::filesystem::path& path, Bytes offset, const void* bytes, Bytes size) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset));
  file.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
}

TEST(Hdf5File, ThatIsCutShortWhileOpenDoesNotReadAsZeros) {
  const TemporaryFolder folder;
  hdf5::Writer writer(folder / "out.h5");
  writer.write("/values", std::vector<double>(50'000, 1));
  writer.close();
  const hdf5::Dataset values = hdf5::File(folder / "out.h5").open("/values");
  std::filesystem::resize_file(folder / "out.h5", 100_KiB);
  EXPECT_THAT(error_of([&] { hdf5::numbers_of(values); }),
              AllOf(HasSubstr("out.h5"), HasSubstr("truncated")));
}

TEST(Hdf5Writer, SlicesWrittenAtTheirOffsetsReadBackAsTheVolume) {
  const TemporaryFolder folder;
  const Shape shape{5, 7, 3301};  // Slices of over 64 KiB that are no multiple of a page.
  const Array volume = Array::random(shape, DType::f32, 0, 1, 1);
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    hdf5::Writer writer(folder / "out.h5");
    const std::vector<Bytes> offsets = writer.reserve_chunks("/data", shape, DType::f32, pattern, 1);
    writer.write("/more/angles", volume.volume.angles);
    writer.close();

    const Bytes line = volume.volume.line_bytes();
    for (std::size_t slice = 0; slice < offsets.size(); ++slice) {
      EXPECT_EQ(offsets[slice] % io_alignment, 0U);
      for (std::size_t index = 0; index < shape.lines(pattern); ++index) {
        const std::byte* values =
            pattern == Pattern::projection ? volume.line(slice, index) : volume.line(index, slice);
        write_at(folder / "out.h5", offsets[slice] + index * line, values, line);
      }
    }
    Array got(volume.volume);
    read_back(folder / "out.h5", "/data", H5T_NATIVE_FLOAT, got.bytes.data());
    EXPECT_TRUE(same_bits(got, volume));
    std::vector<double> angles(shape.angles);
    read_back(folder / "out.h5", "/more/angles", H5T_NATIVE_DOUBLE, angles.data());
    EXPECT_EQ(Angles(angles), volume.volume.angles);
  }
}

TEST(Hdf5Writer, ReservedBytesAreAlignedAndInsideTheFile) {
  const TemporaryFolder folder;
  hdf5::Writer writer(folder / "out.h5");
  const Bytes small = writer.reserve_bytes("small", 10);
  const Bytes large = writer.reserve_bytes("large", 100'001);
  writer.close();
  EXPECT_EQ(small % io_alignment, 0U);
  EXPECT_EQ(large % io_alignment, 0U);
  EXPECT_GE(std::filesystem::file_size(folder / "out.h5"), large + 100'001);

  write_at(folder / "out.h5", large + 100'000, "x", 1);
  std::string got(100'001, ' ');
  read_back(folder / "out.h5", "large", H5T_NATIVE_UINT8, got.data());
  EXPECT_EQ(got.back(), 'x');
}

TEST(Hdf5Writer, ReservesTensOfThousandsOfSlicesWithoutOverlap) {
  const TemporaryFolder folder;
  hdf5::Writer writer(folder / "out.h5");
  std::vector<Bytes> offsets =
      writer.reserve_chunks("data", {30'000, 2, 3}, DType::u16, Pattern::projection, 1);
  writer.close();
  std::sort(offsets.begin(), offsets.end());
  const auto overlap = [](Bytes first, Bytes second) { return second - first < 12; };
  EXPECT_EQ(std::adjacent_find(offsets.begin(), offsets.end(), overlap), offsets.end());
}

TEST(Hdf5Writer, AFailureNamesTheFileAndTheCauseAndPrintsNothing) {
  const TemporaryFolder folder;
  ::testing::internal::CaptureStderr();
  const std::string error = error_of([&] { hdf5::Writer(folder / "absent/out.h5").close(); });
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(error, AllOf(HasSubstr("absent/out.h5"), HasSubstr("No such file")));
}

}  // namespace
}  // namespace sinoflow::testing
