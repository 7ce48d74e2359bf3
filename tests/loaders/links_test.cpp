#include <fcntl.h>
#include <sys/file.h>

#include <fstream>
#include <random>

#include "formats/hdf5/file.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/storage/descriptor.hpp"
#include "formats/storage/inputs.hpp"
#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

class Links : public ::testing::Test {
 protected:
  void link_frames(const std::string& file, const std::string& target) {
    TestFile(path).entry("/entry", keys).link("/entry/data/data", file, target).link("/a", "gone.h5", "/x");
  }
  void map_frames(const std::vector<Mapped>& sources) {
    TestFile(path).entry("/entry", keys).mapped("/entry/data/data", {6, 4, 5}, sources);
  }
  void expect_all_frames() {
    for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
      const Loaded loaded =
          load(path, "preview: {detector_y: {start: 1}, detector_x: {stop: 4}}", {pattern, 2, 2});
      EXPECT_TRUE(same_bits(loaded.projections, picked(all, {2, 3, 4, 5}, {1, 4}, {0, 4})));
      EXPECT_EQ(loaded.flat, mean_of(picked(all, {1}, {1, 4}, {0, 4})));
    }
  }
  /// As compressed frames are whose chunks are mapped. These small ones would otherwise be one slab.
  bool decodes_on_workers() { return open_scan(path, {}, std::nullopt)->layout().reading.per_worker > 0; }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "scan.nxs";
  std::vector<double> keys{2, 1, 0, 0, 0, 0};
  Array all = counts({6, 4, 5});
  Indices every{0, 1, 2, 3, 4, 5};
  Stored deflated{.chunk = {2, 4, 5}, .filters = "sd"};
};

TEST_F(Links, ARelativeNameCountsFromTheFileThatHoldsIt) {
  TestFile(folder / "raw/deep/frames.h5").frames("/data", all);
  TestFile(folder / "raw/between.h5").link("/onward", "deep/frames.h5", "/data");
  link_frames("raw/between.h5", "/onward");
  expect_all_frames();
  std::filesystem::remove(folder / "raw/deep/frames.h5");
  EXPECT_THAT(refusal(path), says("between.h5", "deep/frames.h5", "missing"));
}

TEST_F(Links, AnAbsoluteNameIsTriedBesideTheScan) {
  TestFile(folder / "frames.h5").frames("/data", all);
  link_frames(folder / "beamline/frames.h5", "/data");
  expect_all_frames();
  map_frames({{folder / "beamline/frames.h5", "/data", {6, 4, 5}}});
  expect_all_frames();
}

TEST_F(Links, WhatIsWrongBehindALinkIsNamed) {
  TestFile(folder / "frames.h5").frames("/data", all);
  link_frames("frames.h5", "/date");
  EXPECT_THAT(refusal(path), says("frames.h5", "no 'date'", "Did you mean 'data'?"));
  std::filesystem::resize_file(folder / "frames.h5", 1000);
  EXPECT_THAT(refusal(path), says("frames.h5", "truncated"));
  link_frames("", "/entry/data/data");
  EXPECT_THAT(refusal(path), says("circle"));
}

TEST_F(Links, AFileThatAWriterHasLockedIsRefusedButNotOneThatIsBeingRead) {
  TestFile(folder / "frames.h5").frames("/data", all);
  link_frames("frames.h5", "/data");
  for (const std::filesystem::path& locked : {path, folder / "frames.h5"}) {
    const Descriptor descriptor(::open(locked.c_str(), O_RDONLY));
    EXPECT_EQ(::flock(descriptor.get(), LOCK_SH | LOCK_NB), 0);
    expect_all_frames();
    EXPECT_EQ(::flock(descriptor.get(), LOCK_EX | LOCK_NB), 0);
    EXPECT_THAT(refusal(path), says(locked.filename().string(), "open for writing"));
  }
}

TEST_F(Links, AScanNoticesThatAnyOfItsFilesHasChanged) {
  TestFile(folder / "frames.h5").frames("/data", all);
  link_frames("frames.h5", "/data");
  const std::unique_ptr<Scan> scan = open_scan(path, {}, std::nullopt);
  scan->require_unchanged();
  std::ofstream(folder / "frames.h5", std::ios::app) << "more";
  EXPECT_THAT(error_of([&] { scan->require_unchanged(); }), says("frames.h5", "changed"));
}

TEST_F(Links, AModuleThatOnlyTheFlatsLackIsRefused) {
  TestFile(folder / "raw.h5").frames("/data", all);
  map_frames({{"raw.h5", "/data", {6, 4, 5}, {{0, 0, 0}, {6, 2, 5}}, {{0, 0, 0}, {6, 2, 5}}},
              {"raw.h5", "/data", {6, 4, 5}, {{2, 2, 0}, {4, 2, 5}}, {{2, 2, 0}, {4, 2, 5}}}});
  EXPECT_THAT(refusal(path), says("from 0 to 1", "no source"));
}

TEST_F(Links, VirtualSourcesMayInterleaveAndDifferInEncoding) {
  TestFile(folder / "even.h5").frames("/data", picked(all, {0, 2, 4}), deflated);
  TestFile(path)
      .entry("/entry", keys)
      .frames("/odd", picked(all, {0, 1, 3, 5}), {.type = H5T_STD_U8LE})
      .mapped("/entry/data/data", {6, 4, 5},
              {{"even.h5", "/data", {3, 4, 5}, {{0, 0, 0}, {3, 4, 5}, {2, 1, 1}}},
               {".", "/odd", {4, 4, 5}, {{1, 0, 0}, {3, 4, 5}, {2, 1, 1}}, {{1, 0, 0}, {3, 4, 5}}}});
  expect_all_frames();
  EXPECT_TRUE(decodes_on_workers());
}

TEST_F(Links, VirtualDatasetsMayNestAndTakeARegionOfTheirSource) {
  const Array larger({6, 7, 9}, DType::u16, [&](std::size_t frame, std::size_t row, std::size_t column) {
    return row >= 3 && column >= 4 ? all(frame, row - 3, column - 4) : 999;
  });
  TestFile(folder / "larger.h5")
      .frames("/data", larger, deflated)
      .mapped("/region", {6, 4, 5}, {{".", "/data", {6, 7, 9}, {}, {{0, 3, 4}, {6, 4, 5}}}});
  map_frames({{"larger.h5", "/region", {6, 4, 5}}});
  expect_all_frames();
  EXPECT_TRUE(decodes_on_workers());
}

TEST_F(Links, NumberedSourcesAreSpeltOut) {
  for (std::size_t part = 0; part < 3; ++part) {
    TestFile(folder / ("part" + std::to_string(part) + ".h5"))
        .frames("/data", picked(all, {2 * part, 2 * part + 1}), deflated);
  }
  map_frames({{"part%b.h5", "/data", {2, 4, 5}, {{0, 0, 0}, {H5S_UNLIMITED, 1, 1}, {2, 1, 1}, {2, 4, 5}}}});
  expect_all_frames();
  EXPECT_TRUE(decodes_on_workers());
}

TEST_F(Links, EachRecordingSeesTheSourcesOfADatasetThatAnotherHoldsOpen) {
  TestFile(folder / "part0.h5").frames("/data", picked(all, {0, 1}));
  TestFile(folder / "virtual.h5")
      .mapped("/data", {2, 4, 5},
              {{"part%b.h5", "/data", {2, 4, 5}, {{0, 0, 0}, {H5S_UNLIMITED, 1, 1}, {2, 1, 1}, {2, 4, 5}}}});
  TestFile(folder / "master.h5").link("/data", "virtual.h5", "/data");

  std::vector<hdf5::Handle> held;
  for (int run = 0; run < 2; ++run) {
    const InputRecording recording;
    const hdf5::File file(folder / "master.h5");
    held.push_back(hdf5::open_object(*file.handle(), "/data"));
    // For an unlimited extent the library opens the sources.
    const hdf5::Handle space(H5Dget_space(*held.back()));
    for (const char* name : {"master.h5", "virtual.h5", "part0.h5"})
      EXPECT_TRUE(recording.files()->at(folder / name)) << name << " in run " << run;
  }
}

TEST_F(Links, FramesPiecedTogetherFromModulesAreReadAndChecked) {
  TestFile(folder / "top.h5")
      .frames("/data", picked(all, every, {0, 2}), {.chunk = {1, 2, 5}, .filters = "d"});
  TestFile(folder / "bottom.h5").frames("/data", picked(all, every, {2, 4}));
  map_frames({{"top.h5", "/data", {6, 2, 5}, {{0, 0, 0}, {6, 2, 5}}},
              {"bottom.h5", "/data", {6, 2, 5}, {{0, 2, 0}, {6, 2, 5}}}});
  expect_all_frames();
  EXPECT_TRUE(decodes_on_workers());
  TestFile(folder / "bottom.h5")
      .frames("/data", picked(all, every, {2, 4}), {.chunk = {1, 2, 5}, .written = 5});
  EXPECT_THAT(refusal(path), says("bottom.h5", "never written"));
  std::filesystem::remove(folder / "bottom.h5");
  EXPECT_THAT(refusal(path), says("bottom.h5", "missing"));
}

TEST_F(Links, ModulesMayLieAnywhereAndComeFromAnyRegionOfAnySource) {
  constexpr int gap = 777;
  const Array raw = counts({6, 9, 11});
  std::minstd_rand random(4);
  for (int trial = 0; trial < 6; ++trial) {
    const Stored tiled{.chunk = {1 + random() % 3, 1 + random() % 9, 1 + random() % 11}, .filters = "sd"};
    TestFile(folder / "raw.h5")
        .frames("/tiled", raw, tiled)
        .frames("/whole", raw, {.chunk = {1, 9, 11}, .filters = "d"})
        .frames("/plain", raw);
    Array expected({6, 10, 12}, DType::u16, [&](auto...) { return gap; });
    std::vector<Mapped> modules;
    for (std::size_t module = 0; module < 4; ++module) {
      const Dimensions size{6, 3 + random() % 2, 3 + random() % 3};
      const Dimensions to{0, module / 2 * 5 + random() % 2, module % 2 * 6 + random() % 2};
      const Dimensions from{0, random() % 6, random() % 7};
      const char* source = module == 0 ? "/tiled" : std::array{"/tiled", "/whole", "/plain"}[random() % 3];
      modules.push_back({"raw.h5", source, {6, 9, 11}, {to, size}, {from, size}});
      for (std::size_t pixel = 0; pixel < 6 * size[1] * size[2]; ++pixel) {
        const std::size_t frame = pixel % 6, row = pixel / 6 % size[1], column = pixel / 6 / size[1];
        expected.set(frame, to[1] + row, to[2] + column, raw(frame, from[1] + row, from[2] + column));
      }
    }
    TestFile(path).entry("/entry", keys).mapped("/entry/data/data", {6, 10, 12}, modules, gap);
    EXPECT_TRUE(decodes_on_workers());
    for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
      const Loaded loaded = load(path, "preview: {detector_y: {start: 1}, detector_x: {start: 2, stop: 9}}",
                                 {pattern, 1 + random() % 4, 2});
      EXPECT_TRUE(same_bits(loaded.projections, picked(expected, {2, 3, 4, 5}, {1, 10}, {2, 9}))) << trial;
      EXPECT_EQ(loaded.dark, mean_of(picked(expected, {0}, {1, 10}, {2, 9}))) << trial;
    }
  }
}

TEST_F(Links, OfSourcesThatOverlapTheLaterCounts) {
  const Array top({6, 3, 5}, DType::u16, [&](std::size_t frame, std::size_t row, std::size_t column) {
    return row < 2 ? all(frame, row, column) : 999;
  });
  TestFile(folder / "raw.h5")
      .frames("/top", top, {.chunk = {1, 3, 5}, .filters = "d"})
      .frames("/bottom", picked(all, every, {2, 4}));
  map_frames({{"raw.h5", "/top", {6, 3, 5}, {{0, 0, 0}, {6, 3, 5}}},
              {"raw.h5", "/bottom", {6, 2, 5}, {{0, 2, 0}, {6, 2, 5}}}});
  expect_all_frames();
  EXPECT_FALSE(decodes_on_workers());
}

TEST_F(Links, ADamagedChunkIsNamedByItsOwnFileAndFrame) {
  const auto write_damaged = [&](const Array& frames, std::size_t frame) {
    const Shape shape = frames.shape();
    TestFile(folder / "raw.h5").frames("/data", frames, {.chunk = {1, shape.rows, 5}, .filters = "f"});
    const Array one = picked(frames, {frame});
    const std::size_t place =
        read_file(folder / "raw.h5").find(reinterpret_cast<const char*>(one.bytes.data()), 0, 10);
    std::fstream(folder / "raw.h5", std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(place))
        << "dust";
  };
  // A dark, a flat and a projection.
  for (const std::size_t frame : {3, 4, 8}) {
    const auto names_it = says("frame " + std::to_string(frame) + " of", "raw.h5 is damaged");
    write_damaged(counts({9, 4, 5}), frame);
    map_frames({{"raw.h5", "/data", {9, 4, 5}, {}, {{3, 0, 0}, {6, 4, 5}}}});
    EXPECT_THAT(refusal(path), names_it);

    // Interleaved rows are gathered by the reader.
    write_damaged(counts({9, 2, 5}), frame);
    TestFile(folder / "sound.h5").frames("/data", counts({6, 2, 5}));
    map_frames({{"sound.h5", "/data", {6, 2, 5}, {{0, 0, 0}, {6, 2, 5}, {1, 2, 1}}},
                {"raw.h5", "/data", {9, 2, 5}, {{0, 1, 0}, {6, 2, 5}, {1, 2, 1}}, {{3, 0, 0}, {6, 2, 5}}}});
    EXPECT_THAT(refusal(path), names_it);
  }
  write_damaged(all, 4);
  link_frames("raw.h5", "/data");
  EXPECT_THAT(refusal(path, "preview: {angles: {start: 3}}"), says("frame 4 of", "raw.h5", "damaged"));
}

TEST_F(Links, AVirtualDatasetNeverGivesSilentZeros) {
  TestFile(folder / "first.h5").frames("/data", picked(all, {0, 1, 2, 3}));
  const Mapped first{"first.h5", "/data", {4, 4, 5}, {{0, 0, 0}, {4, 4, 5}}};
  map_frames({first});
  EXPECT_THAT(refusal(path), says("from 4 to 5", "never written"));

  map_frames({first, {"second.h5", "/data", {2, 4, 5}, {{4, 0, 0}, {2, 4, 5}}}});
  EXPECT_THAT(refusal(path), says("second.h5", "missing"));
  EXPECT_TRUE(same_bits(load(path, "preview: {angles: {stop: 4}}").projections, picked(all, {2, 3})));
  TestFile(folder / "second.h5").frames("/other", picked(all, {4, 5}));
  EXPECT_THAT(refusal(path), says("second.h5", "no 'data'"));
  TestFile(folder / "second.h5").frames("/data", picked(all, {4}));
  EXPECT_THAT(refusal(path), says("second.h5", "frame 5 was never written"));

  map_frames({{".", "/entry/data/data", {6, 4, 5}}});
  EXPECT_THAT(refusal(path), says("circle"));
}

TEST_F(Links, AnglesThatNoSourceGivesAreRefused) {
  TestFile(path)
      .scan(keys, all)
      .list("/encoder", {0, 0, 0, 60, 120})
      .mapped("/angles", {6}, {{".", "/encoder", {5}, {{0}, {5}}}});
  EXPECT_THAT(refusal(path, "rotation_angles: {data_path: angles}"),
              says("angle of frame 5", "never written"));
}

}  // namespace
}  // namespace sinoflow::testing
