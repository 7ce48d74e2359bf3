#include <fmt/format.h>
#include <png.h>
#include <sys/resource.h>
#include <tiffio.h>

#include <cmath>
#include <csignal>
#include <cstdio>

// After <cstdio>, which it needs and does not include.
#include <jpeglib.h>

#include "tests/stores/through_store.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Array blank_image(std::size_t height, std::size_t width, DType dtype) {
  return {{1, height, width}, dtype, [](auto...) { return 0.0; }};
}

Array read_tiff(const fs::path& path) {
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), "r"), TIFFClose);
  if (!file) return {};
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint16_t bits = 0;
  std::uint16_t format = 0;
  TIFFGetField(file.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(file.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(file.get(), TIFFTAG_BITSPERSAMPLE, &bits);
  TIFFGetField(file.get(), TIFFTAG_SAMPLEFORMAT, &format);
  const DType integers = bits == 8 ? DType::u8 : bits == 16 ? DType::u16 : DType::u32;
  Array image = blank_image(height, width, format == SAMPLEFORMAT_IEEEFP ? DType::f32 : integers);
  for (std::uint32_t row = 0; row < height; ++row)
    EXPECT_EQ(TIFFReadScanline(file.get(), image.line(0, row), row), 1);
  return image;
}

Array read_png(const fs::path& path) {
  png_image png{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&png, path.c_str()) == 0) return {};
  EXPECT_EQ(png.format, PNG_FORMAT_GRAY);
  Array image = blank_image(png.height, png.width, DType::u8);
  EXPECT_NE(png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr), 0);
  return image;
}

Array read_jpeg(const fs::path& path) {
  const std::string bytes = read_file(path);
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg_start_decompress(&jpeg);
  Array image = blank_image(jpeg.output_height, jpeg.output_width, DType::u8);
  for (std::size_t row = 0; row < jpeg.output_height; ++row) {
    auto* line = reinterpret_cast<JSAMPLE*>(image.line(0, row));
    jpeg_read_scanlines(&jpeg, &line, 1);
  }
  jpeg_finish_decompress(&jpeg);
  EXPECT_EQ(errors.num_warnings, 0);
  jpeg_destroy_decompress(&jpeg);
  return image;
}

Array slice_of(const Array& volume, int axis, std::size_t index) {
  const Shape& shape = volume.shape();
  return {{1, axis == 0 ? shape.rows : shape.angles, shape.columns},
          volume.volume.dtype,
          [&](std::size_t, std::size_t y, std::size_t x) {
            return axis == 0 ? volume(index, y, x) : volume(y, index, x);
          }};
}

/// Stands in for a full disk: writes past `size` fail.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(Bytes size) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{size, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class SaveToImages : public ::testing::Test {
 protected:
  Needs plan(const Volume& volume, const Arguments& arguments) {
    method_ = Registry::global().find({"httomolib.misc.images", "save_to_images"})->make();
    Parameters parameters;
    method_->declare(parameters);
    for (const auto& [name, value] : arguments) parameters.assign(name, value);
    method_->check();
    return method_->plan(volume);
  }

  const Exporter& exporter() const { return dynamic_cast<const Exporter&>(*method_); }

  /// Returns the folder of images.
  fs::path save(const Array& data, const Arguments& arguments = {}) {
    const Pattern pattern = plan(data.volume, arguments).pattern.value_or(Pattern::projection);
    const IoPool pool({workers_.count(), 2});
    MemoryBudget budget(exporter().describe().staging.total(io::limits()));
    write_product({exporter().describe().name, data.volume, pattern, {method_, &exporter()}}, data,
                  {folder_.path()}, budget, workers_);
    fs::path images = folder_ / exporter().describe().name;
    Bytes used = 0;
    for (const auto& file : fs::directory_iterator(images)) used += file.file_size();
    EXPECT_LE(used, exporter().describe().disk);
    return images;
  }

  std::string refusal(const Arguments& arguments, const Volume& volume = {{2, 2, 2}, DType::u8}) {
    return error_of([&] { plan(volume, arguments); });
  }

  TemporaryFolder folder_;
  Workers workers_{3};
  std::shared_ptr<Method> method_;
};

TEST_F(SaveToImages, TiffKeepsEveryTypeAlongEitherAxis) {
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::f32}) {
    const Array data = Array::random({4, 5, 7}, dtype, 0, std::pow(250.0, size_of(dtype)), 1);
    for (const int axis : {0, 1}) {
      const fs::path images = save(data, {{"axis", axis}});
      EXPECT_EQ(images.filename(), fmt::format("images{}bit_tif", 8 * size_of(dtype)));
      const std::size_t count = axis == 0 ? 4 : 5;
      ASSERT_EQ(names_in(images).size(), count);
      for (std::size_t index = 0; index < count; ++index) {
        EXPECT_TRUE(
            same_bits(read_tiff(images / fmt::format("0000{}.tif", index)), slice_of(data, axis, index)));
      }
    }
  }
}

TEST_F(SaveToImages, TiffsLargeEnoughForDirectWritesAreWhole) {
  for (const std::size_t columns : {512, 517}) {
    const Array data = Array::random({2, 260, columns}, DType::f32, -1, 1, 2);
    EXPECT_TRUE(same_bits(read_tiff(save(data) / "00001.tif"), slice_of(data, 0, 1)));
  }
}

TEST_F(SaveToImages, AutoFollowsThePipeline) {
  EXPECT_EQ(plan({.shape = {2, 2, 2}, .auto_axis = Pattern::sinogram}, {}).pattern, Pattern::sinogram);
  EXPECT_EQ(plan({.shape = {2, 2, 2}, .auto_axis = Pattern::projection}, {}).pattern, Pattern::projection);
}

TEST_F(SaveToImages, PngIsLossless) {
  for (const Shape shape : {Shape{1, 1, 1}, Shape{7, 13, 31}, Shape{1, 700, 801}}) {
    const Array data = Array::random(shape, DType::u8, 0, 256, 3);
    const std::size_t last = shape.angles - 1;
    const fs::path images = save(data, {{"file_format", "png"}});
    EXPECT_TRUE(same_bits(read_png(images / fmt::format("0000{}.png", last)), slice_of(data, 0, last)));
  }
}

TEST_F(SaveToImages, JpegIsAsCloseAsItsQualitySays) {
  const Array noise = Array::random({2, 251, 301}, DType::u8, 0, 256, 4);
  const auto error_at = [&](int quality) {
    const fs::path images = save(noise, {{"file_format", "jpeg"}, {"jpeg_quality", quality}});
    return largest_difference(read_jpeg(images / "00001.jpeg"), slice_of(noise, 0, 1));
  };
  EXPECT_LE(error_at(100), 2);
  EXPECT_GT(error_at(20), 20);
}

TEST_F(SaveToImages, WritesManySmallFiles) {
  const Array data = Array::random({300, 2, 3}, DType::u16, 0, 9, 5);
  const fs::path images = save(data);
  EXPECT_EQ(names_in(images).size(), 300);
  EXPECT_TRUE(same_bits(read_tiff(images / "00299.tif"), slice_of(data, 0, 299)));
}

TEST_F(SaveToImages, ReplacesAnOlderResultWhole) {
  save(Array::random({8, 2, 2}, DType::u8, 0, 9, 5));
  EXPECT_THAT(names_in(save(Array::random({1, 2, 2}, DType::u8, 0, 9, 6))), ElementsAre("00000.tif"));
  EXPECT_THAT(names_in(folder_.path()), ElementsAre("images8bit_tif"));
}

TEST_F(SaveToImages, AFailedWriteNamesTheFileAndLeavesOnlyADraft) {
  const Array data = Array::random({3, 300, 300}, DType::u8, 0, 256, 8);
  for (const char* format : {"tif", "png", "jpeg"}) {
    const std::string message = error_of([&] {
      const FileSizeLimit limit(10_KiB);
      save(data, {{"file_format", format}});
    });
    EXPECT_THAT(message, AllOf(HasSubstr(fmt::format("images8bit_{}/0000", format)), HasSubstr("too large")));
    EXPECT_THAT(names_in(folder_.path()), ElementsAre(unfinished_folder));
  }
}

TEST_F(SaveToImages, StaysInsideTheRunFolder) {
  const Array data = Array::random({1, 2, 2}, DType::u8, 0, 9, 9);
  EXPECT_EQ(save(data, {{"subfolder_name", "./a//b_"}}), folder_ / "a/b_8bit_tif");
  EXPECT_EQ(save(data, {{"subfolder_name", 24}}), folder_ / "248bit_tif");
  for (const char* name : {"../up", "/top", "a/../../up"}) {
    EXPECT_THAT(refusal({{"subfolder_name", name}}), HasSubstr("outside the run folder"));
  }
}

TEST_F(SaveToImages, RefusesWhatItCannotWrite) {
  EXPECT_THAT(refusal({{"axis", 2}}), HasSubstr("0, 1 or auto"));
  EXPECT_THAT(refusal({{"bits", 8}}), HasSubstr("rescale_to_int"));
  EXPECT_THAT(refusal({{"file_format", "png"}}, {{2, 2, 2}, DType::f32}), HasSubstr("8-bit"));
  EXPECT_THAT(refusal({{"file_format", "jpeg"}}, {{1, 2, 70000}, DType::u8}), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal({}, {{1, 40000, 40000}, DType::f32}), HasSubstr("cannot hold"));
}

}  // namespace
}  // namespace sinoflow::testing
