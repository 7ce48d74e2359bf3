#include <tiffio.h>

#include "formats/images/image_formats.hpp"
#include "formats/tiff/names.hpp"
#include "formats/tiff/stack_writer.hpp"
#include "tests/support/array.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

TEST(TiffStack, FramesWrittenInAnyOrderAreReadBackByLibtiff) {
  const TemporaryFolder folder;
  const Array all = Array::random({3, 7, 11}, DType::u16, 0, 128, 1);
  const ArrayLayout layout{{3, 7, 11}, {1, 7, 11}, {}};
  const Bytes frame_bytes = layout.chunk_bytes();
  for (const auto codec : {Compression::Codec::none, Compression::Codec::gzip, Compression::Codec::zstd}) {
    const std::filesystem::path path = folder / "out.tif";
    const std::unique_ptr<ChunkSink> sink = tiff::stack_writer(path, layout, {codec});
    std::vector<std::byte> scratch(tiff::stack_encoding_bytes(layout, {codec}).scratch);
    for (const std::size_t frame : {2U, 0U, 1U}) {
      EXPECT_FALSE(format_by_contents(path));
      sink->write({frame, 0, 0}, {all.line(frame, 0), frame_bytes}, scratch);
    }
    const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), "r"), TIFFClose);
    ASSERT_TRUE(file);
    std::vector<std::byte> values(all.bytes.size());
    for (std::size_t frame = 0; frame < 3; ++frame) {
      TIFFReadEncodedStrip(file.get(), 0, &values[frame * frame_bytes], static_cast<tmsize_t>(frame_bytes));
      EXPECT_EQ(TIFFReadDirectory(file.get()), frame < 2 ? 1 : 0);
    }
    EXPECT_EQ(values, all.bytes);
  }
  EXPECT_THAT(error_of([&] { tiff::stack_encoding_bytes(layout, {}); }), ::testing::HasSubstr("Blosc"));
}

TEST(TiffListing, RunsOfDigitsAreOrderedAsNumbers) {
  const std::vector<std::string> names{"a0_9", "a0_10", "a01", "a1", "A2", "a10", "a100000000000000000000",
                                       "b"};
  for (std::size_t left = 0; left < names.size(); ++left) {
    for (std::size_t right = 0; right < names.size(); ++right) {
      EXPECT_EQ(tiff::naturally_before(names[left], names[right]), left < right) << left << " " << right;
    }
  }
}

}  // namespace
}  // namespace sinoflow::testing
