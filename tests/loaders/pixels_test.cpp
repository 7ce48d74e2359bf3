#include <fmt/format.h>

#include <fstream>
#include <random>

#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

struct PixelType {
  hid_t stored;
  DType loaded;
  double least;
  double span;
};

std::vector<PixelType> pixel_types() {
  return {{H5T_STD_U8LE, DType::u16, 0, 256},         {H5T_STD_U16LE, DType::u16, 0, 65536},
          {H5T_STD_U16BE, DType::u16, 0, 65536},      {H5T_STD_I8LE, DType::f32, -128, 256},
          {H5T_STD_I16LE, DType::f32, -30000, 60000}, {H5T_STD_I16BE, DType::f32, -30000, 60000},
          {H5T_STD_U32LE, DType::f32, 0, 4e9},        {H5T_STD_U32BE, DType::f32, 0, 4e9},
          {H5T_STD_I32LE, DType::f32, -2e9, 4e9},     {H5T_STD_I64BE, DType::f32, -2e9, 4e9},
          {H5T_IEEE_F32LE, DType::f32, -1e3, 2e3},    {H5T_IEEE_F32BE, DType::f32, -1e3, 2e3},
          {H5T_IEEE_F64LE, DType::f32, -1e3, 2e3},    {H5T_IEEE_F64BE, DType::f32, -1e3, 2e3}};
}

Array transposed(const Array& frames) {
  const Shape shape = frames.shape();
  return {{shape.rows, shape.angles, shape.columns},
          frames.volume.dtype,
          [&](std::size_t row, std::size_t frame, std::size_t column) { return frames(frame, row, column); }};
}

TEST(Pixels, AnyTypeLayoutCropAndBlockGivesTheStoredValues) {
  const TemporaryFolder folder;
  const std::vector<std::string> pipelines{"", "", "", "d", "sd", "sdf", "fsd", "f", "s", "ds", "dd", "n"};
  std::minstd_rand random(7);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  const auto within = [&](std::size_t length) {
    const std::size_t begin = below(2) * below(length);
    return Range{begin, length - below(2) * below(length - begin)};
  };
  for (std::size_t trial = 0; trial < 210; ++trial) {
    SCOPED_TRACE(trial);
    const PixelType type = pixel_types()[trial % pixel_types().size()];
    const Array all({5 + below(6), 1 + below(7), 1 + below(80)}, type.loaded, [&](auto...) {
      return std::floor(type.least + type.span * static_cast<double>(below(1000)) / 1000);
    });
    std::vector<double> keys{2, 1, 0};
    std::array<Indices, 4> frames{Indices{2}, Indices{1}, Indices{0}};
    while (keys.size() < all.shape().angles) {
      const std::size_t key = below(2) * below(4);
      frames.at(key).push_back(keys.size());
      keys.push_back(static_cast<double>(key));
    }
    const bool as_sinograms = below(4) == 0;
    const bool newest = below(2) == 0;
    const Array in_file = as_sinograms ? transposed(all) : all;
    Stored stored{.type = type.stored, .compact = trial % 23 == 0};
    if (!stored.compact && below(5) > 0) {
      const Shape shape = in_file.shape();
      stored.chunk = {1 + below(shape.angles), 1 + below(shape.rows),
                      shape.columns - below(2) * below(shape.columns)};
      stored.filters = pipelines[below(pipelines.size())];
      stored.plain_edges = newest && below(4) == 0;
    }
    TestFile(folder / "scan.nxs", newest)
        .scan(keys, in_file, stored)
        .attribute("/entry/data/data", "axes", as_sinograms ? "y:theta:x" : "theta:y:x");

    const Range rows = within(all.shape().rows);
    const Range columns = within(all.shape().columns);
    const std::string preview =
        fmt::format("preview: {{detector_y: {{start: {}, stop: {}}}, detector_x: {{start: {}, stop: {}}}}}",
                    rows.begin, rows.end, columns.begin, columns.end);
    const auto scan = open_scan(folder / "scan.nxs", parameters(preview), std::nullopt);
    EXPECT_TRUE(scan->layout().access.projection.efficient || scan->layout().access.sinogram.efficient);
    for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
      // 17 workers read plain frames in three streams.
      const Loaded loaded = load(*scan, {pattern, 1 + below(5), trial % 5 == 0 ? 17U : 1U});
      ASSERT_TRUE(same_bits(loaded.projections, picked(all, frames[0], rows, columns)));
      ASSERT_EQ(loaded.flat, mean_of(picked(all, frames[1], rows, columns)));
      ASSERT_EQ(loaded.dark, mean_of(picked(all, frames[2], rows, columns)));
    }
  }
}

TEST(Pixels, LargeFramesSpanManyRequestsAndBands) {
  const TemporaryFolder folder;
  const Array all = counts({3, 9000, 31});  // More lines than a batch of requests, more pixels than a band.
  const Array projection = picked(all, {2}, {}, {1, 31});
  const Image flat = mean_of(picked(all, {0, 1}, {}, {1, 31}));
  for (const hid_t type : {H5T_STD_U16LE, H5T_STD_U16BE}) {
    TestFile(folder / "scan.nxs").scan({1, 1, 0}, all, {.type = type});
    const Loaded loaded = load(folder / "scan.nxs", "preview: {detector_x: {start: 1}}");
    EXPECT_TRUE(same_bits(loaded.projections, projection));
    EXPECT_EQ(loaded.flat, flat);
  }
}

TEST(Pixels, TheLayoutSaysWhichPatternSuitsTheChunks) {
  const TemporaryFolder folder;
  const auto access = [&](const Stored& stored) {
    TestFile(folder / "scan.nxs").scan(std::vector<double>(12), counts({12, 40, 4}), stored);
    return open_scan(folder / "scan.nxs", {}, std::nullopt)->layout().access;
  };
  const auto plain = access({.chunk = {1, 40, 4}});
  EXPECT_TRUE(plain.projection.efficient && plain.sinogram.efficient);
  EXPECT_TRUE(plain.sinogram.scattered && !plain.projection.scattered);
  const auto by_frame = access({.chunk = {1, 40, 4}, .filters = "d"});
  EXPECT_TRUE(by_frame.projection.efficient && !by_frame.sinogram.efficient);
  const auto by_rows = access({.chunk = {12, 2, 4}, .filters = "d"});
  EXPECT_TRUE(!by_rows.projection.efficient && by_rows.sinogram.efficient);
  EXPECT_EQ(by_rows.sinogram.granule, 2U);
}

class FaultyPixels : public ::testing::Test {
 protected:
  void write(const Stored& stored) { TestFile(path).scan({2, 1, 0, 0, 0, 0}, all, stored); }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "scan.nxs";
  Array all = counts({6, 20, 60});
};

TEST_F(FaultyPixels, FramesNeverWrittenAreRefusedOnlyWhereTheyAreNeeded) {
  write({.chunk = {1, 20, 60}, .written = 4});
  EXPECT_THAT(refusal(path), says("scan.nxs", "from 4 to 5", "never written"));
  EXPECT_TRUE(same_bits(load(path, "preview: {angles: {stop: 4}}").projections, picked(all, {2, 3})));
  write({.written = 0});
  EXPECT_THAT(refusal(path), says("from 2 to 5", "never written"));
  write({.chunk = {1, 20, 60}, .filters = "d", .written = 0});
  EXPECT_THAT(refusal(path), says("from 2 to 5", "never written"));
}

TEST_F(FaultyPixels, AFileCutShortIsRefusedBeforeAndAfterOpening) {
  write({});
  const auto scan = open_scan(path, {}, std::nullopt);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 5000);
  EXPECT_THAT(refusal(path), says("scan.nxs", "truncated"));
  EXPECT_THAT(error_of([&] { load(*scan); }), says("scan.nxs", "truncated"));
}

TEST_F(FaultyPixels, ADamagedChunkIsNamed) {
  for (const auto& [filters, cause] : {std::pair("f", "checksum"), std::pair("sd", "deflate")}) {
    write({.chunk = {6, 20, 60}, .filters = filters});
    std::fstream(path, std::ios::in | std::ios::out).seekp(-2000, std::ios::end) << "a scratch on the disk";
    EXPECT_THAT(refusal(path), says("scan.nxs", "damaged", cause));
  }
}

TEST_F(FaultyPixels, AnAbsurdShapeIsRefusedAtOnce) {
  TestFile(path)
      .entry("/entry", {0})
      .array("/entry/data/data", {1, 1U << 30U, 1U << 30U}, {}, {.chunk = {1, 1, 8}, .written = 0});
  EXPECT_THAT(refusal(path), says("1073741824", "cannot be a scan"));
}

TEST_F(FaultyPixels, OtherKindsOfInputAreRefusedByName) {
  EXPECT_THAT(refusal(path), says("scan.nxs", "No such file"));
  EXPECT_THAT(refusal(folder.write("notes.txt", "words")), says("notes.txt", "not an HDF5 file"));
  EXPECT_THAT(refusal(folder.write("new.nxs", "")), says("new.nxs is empty", "wait until it is written"));
  EXPECT_THAT(refusal(folder.path()), says("it is a folder"));
  folder.write("zarr.json", "{}");
  EXPECT_THAT(refusal(folder.path()), says("zarr.json", "'zarr_format' is missing"));
}

}  // namespace
}  // namespace sinoflow::testing
