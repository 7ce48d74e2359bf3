#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

using ::testing::Each;
using ::testing::ElementsAre;

class Conventions : public ::testing::Test {
 protected:
  void SetUp() override { TestFile(path).scan(keys, all); }

  Loaded with_angles(const std::vector<double>& angles, const std::string& units = {}) {
    {
      TestFile file(path);
      file.scan(keys, all).list("/angles", angles);
      if (!units.empty()) file.attribute("/angles", "units", units);
    }
    return load(path, "rotation_angles: {data_path: angles}");
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "scan.nxs";
  std::vector<double> keys{2, 2, 1, 0, 0, 1, 3, 0, 0, 1};
  Indices projections{3, 4, 7, 8};
  Array all = counts({10, 8, 7});
};

TEST_F(Conventions, EachRunOfFlatsIsAnImageAtItsPlaceInTime) {
  const std::unique_ptr<Scan> scan = open_scan(path, {}, std::nullopt);
  ASSERT_EQ(scan->layout().volume.flat_runs, 3);
  EXPECT_THAT(scan->layout().moments, ElementsAre(1.0F / 3, 2.0F / 3, 1.5F, 1.75F));
  const std::unique_ptr<Scan> late = open_scan(path, {}, Range{7, 9});
  ASSERT_EQ(late->layout().volume.flat_runs, 2);
  EXPECT_THAT(late->layout().moments, ElementsAre(0.5F, 0.75F));

  Image dark(all.shape().rows * all.shape().columns);
  Image flats(2 * dark.size());
  Workers workers(1);
  MemoryBudget budget(late->layout().averaging.total({}));
  late->average_references({.by_run = true}, dark, flats, budget, workers);
  EXPECT_EQ(Image(flats.begin(), flats.begin() + std::ssize(dark)), mean_of(picked(all, {5})));
  EXPECT_EQ(Image(flats.begin() + std::ssize(dark), flats.end()), mean_of(picked(all, {9})));
}

TEST_F(Conventions, MediansAreTheSameInBandsOfOneRow) {
  all = counts({10, 5, 1100});
  TestFile(path).scan(keys, all, {.chunk = {1, 5, 1100}, .filters = "d"});
  const Array middle({1, 5, 1100}, DType::f32, [&](std::size_t, std::size_t row, std::size_t column) {
    const auto [low, high] = std::minmax({all(2, row, column), all(5, row, column)});
    return std::clamp(all(9, row, column), low, high);
  });
  const std::unique_ptr<Scan> scan = open_scan(path, {}, std::nullopt);
  Workers workers(2);
  for (const Bytes limit : {scan->layout().taking_medians.total({2}), Bytes{1_GiB}}) {
    Image dark(middle.shape().voxels());
    Image flat(dark.size());
    MemoryBudget budget(limit);
    scan->average_references({.by_median = true}, dark, flat, budget, workers);
    EXPECT_EQ(dark, mean_of(picked(all, {0, 1})));
    EXPECT_EQ(flat, mean_of(middle));
  }
}

TEST_F(Conventions, ExactlyTheFramesWithEachKeyAreUsed) {
  const Loaded loaded = load(path);
  EXPECT_TRUE(same_bits(loaded.projections, picked(all, projections)));
  EXPECT_THAT(loaded.degrees(), ElementsAre(30, 40, 70, 80));
  EXPECT_EQ(loaded.dark, mean_of(picked(all, {0, 1})));
  EXPECT_EQ(loaded.flat, mean_of(picked(all, {2, 5, 9})));
  EXPECT_EQ(loaded.warnings, "");
}

TEST_F(Conventions, ASubentryWithOtherPlacesAndAlignmentFramesIsFound) {
  std::vector<double> control = keys;
  control[8] = -1;
  TestFile(path)
      .text("/entry1/a_map/definition", "NXfluo")
      .text("/entry1/tomo/definition", "NXtomo", true)
      .frames("/entry1/tomo/instrument/detector/data", all)
      .list("/entry1/tomo/data/image_key", keys)
      .list("/entry1/tomo/data/image_key_control", control)
      .list("/entry1/tomo/sample/rotation_angle", {0, 90, 180, 0});
  const Loaded loaded = load(path);
  EXPECT_TRUE(same_bits(loaded.projections, picked(all, {3, 4, 7})));
  EXPECT_THAT(loaded.degrees(), ElementsAre(0, 90, 180));
}

TEST_F(Conventions, TheFirstEntryIsUsedUnlessThePathChoosesAnother) {
  TestFile(path)
      .entry("/b", {2, 1, 0})
      .frames("/b/data/data", picked(all, {7, 8, 9}))
      .entry("/a", keys)
      .frames("/a/data/data", all);
  EXPECT_TRUE(same_bits(load(path).projections, picked(all, projections)));
  EXPECT_THAT(load(path).warnings, says("/a is used, not /b"));
  const Loaded chosen = load(path, "data_path: b/data/data");
  EXPECT_TRUE(same_bits(chosen.projections, picked(all, {9})));
  EXPECT_EQ(chosen.warnings, "");
}

TEST_F(Conventions, AFileOfNoKnownLayoutNeedsPathsAndIsNeverItsOwnFlat) {
  TestFile(path).frames("/camera/frames", picked(all, {0, 1, 2})).link("/camera/up", "", "/");
  EXPECT_THAT(refusal(path), says("NXtomo", "/camera/frames (3 x 8 x 7)"));
  EXPECT_THAT(refusal(path, "data_path: camera/frame"), says("no 'frame'", "Did you mean 'frames'?"));
  EXPECT_THAT(refusal(path, "data_path: camera"), says("a group"));
  EXPECT_THAT(refusal(path, "data_path: camera/frames"), says("rotation_angles"));
  const Loaded loaded =
      load(path,
           "{data_path: camera/frames, flats: {file: input_data, data_path: /camera/frames}, "
           "rotation_angles: {user_defined: {start_angle: 90, stop_angle: -90, angles_total: 3}}}");
  EXPECT_THAT(loaded.degrees(), ElementsAre(90, 0, -90));
  EXPECT_THAT(loaded.dark, Each(0));
  EXPECT_THAT(loaded.flat, Each(1));
  EXPECT_THAT(loaded.warnings, says("no darks", "no flats"));
}

TEST_F(Conventions, DxchangeKeepsItsFlatsApartAndMayLackAngles) {
  TestFile(path)
      .frames("/exchange/data", picked(all, projections))
      .frames("/exchange/data_white", picked(all, {2, 5}));
  for (const char* yaml : {"{}", "data_path: exchange/data"}) {
    const Loaded loaded = load(path, yaml);
    EXPECT_TRUE(same_bits(loaded.projections, picked(all, projections)));
    EXPECT_EQ(loaded.flat, mean_of(picked(all, {2, 5})));
    EXPECT_THAT(loaded.degrees(), ElementsAre(0, 60, 120, 180));
    EXPECT_THAT(loaded.warnings, says("theta", "no darks"));
  }
}

TEST_F(Conventions, KeysMustFitTheFrames) {
  TestFile(path)
      .scan(keys, all)
      .list("/short", {0, 0})
      .list("/odd", {0, 0, 7, 0, 0, 0, 0, 0, 0, 0})
      .list("/dark", std::vector<double>(10, 2))
      .array("/aborted", {10}, keys, {.chunk = {4}, .written = 8});
  EXPECT_THAT(refusal(path, "image_key_path: short"), says("2 image keys", "10 frames"));
  EXPECT_THAT(refusal(path, "image_key_path: odd"), says("frame 2", "key 7"));
  EXPECT_THAT(refusal(path, "image_key_path: dark"), says("no projections"));
  EXPECT_THAT(refusal(path, "image_key_path: aborted"), says("frame 8", "never written"));
  EXPECT_THAT(refusal(path, "data_path: short\nrotation_angles: {data_path: odd}"), says("1 dimension"));
  EXPECT_EQ(load(path, "image_key_path: null").projections.shape().angles, 10U);
}

TEST_F(Conventions, UnitsDecideWhatAnglesMean) {
  const std::vector<double> turn{0, 0.5 * std::numbers::pi, std::numbers::pi, -std::numbers::pi};
  EXPECT_THAT(with_angles(turn, "Radians").degrees(), ElementsAre(0, 90, 180, -180));
  for (const char* degrees : {"DEG", "\xC2\xB0"}) EXPECT_EQ(with_angles({0, 1, 2, 3}, degrees).warnings, "");
  EXPECT_THAT(with_angles(turn).degrees(), ElementsAre(0, 90, 180, -180));
  EXPECT_THAT(with_angles({0, 10, 20, 30}).degrees(), ElementsAre(0, 10, 20, 30));
  EXPECT_THAT(with_angles({0, 0.25, 0.5, 1}, "turns").degrees(), ElementsAre(0, 90, 180, 360));
  EXPECT_THAT(with_angles({0, 60, 120, 180}, "arcmin").degrees(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(with_angles({0, 500, 1000, 2000}, "mdeg").degrees(), ElementsAre(0, 0.5, 1, 2));
  EXPECT_EQ(with_angles({0, 1, 2, 1000 * std::numbers::pi}, "mrad").degrees().back(), 180);
  EXPECT_THAT(error_of([&] { with_angles({0, 1, 2, 3}, "mm"); }), says("unit 'mm'"));
}

TEST_F(Conventions, AnglesOfAStageAtRestAreRefused) {
  EXPECT_THAT(error_of([&] {
                with_angles({90, 90.001, 90, 90}, "deg");
              }),
              says("are all 90", "'user_defined'"));
  EXPECT_THAT(
      refusal(path, "rotation_angles: {user_defined: {start_angle: 5, stop_angle: 5, angles_total: 4}}"),
      says("are all 5"));
}

TEST_F(Conventions, ZerosThatBreakIntoTheAnglesWereNeverWritten) {
  keys.assign(12, 0);
  all = counts({12, 8, 7});
  using List = std::vector<double>;
  for (const List& sound : {List{-50, -40, -30, -20, -10, 0, 10, 20, 30, 40, 50, 60},
                            List{10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 0},
                            List{0, 0, 0, 10, 20, 30, 40, 50, 60, 70, 80, 90},
                            List{-90, -90, -90, -60, -60, -60, -30, -30, -30, 0, 0, 0},
                            List{0, 10, 20, 30, 40, 50, 0, 60, 70, 80, 90, 100},
                            List{0, 10, 20, 30, 40, 50, 0, 10, 20, 30, 40, 50}})
    EXPECT_EQ(with_angles(sound).degrees(), sound);
  for (const List& broken : {List{10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 0, 0},
                             List{-70, -60, -50, -40, -30, -20, -10, 0, 0, 0, 0, 0},
                             List{0, 0, 0, 0, 40, 50, 60, 70, 80, 90, 100, 110},
                             List{0, 10, 20, 30, 40, 50, 0, 70, 80, 90, 100, 110}})
    EXPECT_THAT(error_of([&] { with_angles(broken); }), says("never written"));
}

TEST_F(Conventions, AnglesMustFitTheProjections) {
  EXPECT_THAT(with_angles({NAN, NAN, NAN, 1, 20, NAN, NAN, 30, 4, NAN}).degrees(), ElementsAre(1, 20, 30, 4));
  EXPECT_THAT(error_of([&] { with_angles({0, 60, INFINITY, 180}); }), says("frame 7", "not finite"));
  EXPECT_THAT(error_of([&] { with_angles({0, 60, 120}); }), says("3 angles", "10 frames", "4 of them"));
  EXPECT_THAT(
      refusal(path, "rotation_angles: {user_defined: {start_angle: 0, stop_angle: 1, angles_total: 10}}"),
      says("p.yaml:1:", "is 10", "4 projections"));
}

TEST_F(Conventions, DarksAndFlatsComeFromOtherFilesInAnyForm) {
  const std::string other = folder / "other.h5";
  const Array spare = Array::random({3, 8, 7}, DType::f32, 0, 1, 2);
  TestFile(other)
      .frames("/frames", spare, {.type = H5T_IEEE_F32LE})
      .list("/keys", {1, 2, 1})
      .array("/image", {8, 7}, std::vector<double>(56, 4.5), {.type = H5T_IEEE_F64BE})
      .frames("/binned", counts({2, 4, 7}))
      .frames("/entry/data/data", picked(all, {6}));
  const auto from = [&](const std::string& rest) { return "flats: {file: " + other + ", " + rest + "}"; };
  EXPECT_EQ(load(path, from("data_path: frames")).flat, mean_of(spare));
  EXPECT_EQ(load(path, from("data_path: frames")).dark, mean_of(picked(all, {0, 1})));
  EXPECT_EQ(load(path, from("data_path: frames, image_key_path: keys")).flat, mean_of(picked(spare, {0, 2})));
  EXPECT_EQ(load(path, from("image_key_path: null")).flat, mean_of(picked(all, {6})));
  EXPECT_THAT(load(path, from("data_path: image")).flat, Each(4.5));
  EXPECT_THAT(refusal(path, from("data_path: binned")), says("flats", "4 x 7", "8 x 7"));
  EXPECT_THAT(refusal(path, "darks: {file: absent.h5}"), says("darks", "absent.h5", "No such file"));
}

TEST_F(Conventions, TheScansOwnFramesServeAsFlatsOnlyByItsKeys) {
  const Loaded loaded = load(path, "flats: {file: input_data, data_path: entry/data/data}");
  EXPECT_EQ(loaded.flat, mean_of(picked(all, {2, 5, 9})));
  EXPECT_EQ(loaded.warnings, "");
}

TEST_F(Conventions, DarksAndFlatsCanBeIgnored) {
  const Loaded none = load(path, "{darks: ignore, ignore_flats: true}");
  EXPECT_THAT(none.dark, Each(0));
  EXPECT_THAT(none.flat, Each(1));
  EXPECT_EQ(none.warnings, "");
  const Loaded some =
      load(path, "{ignore_darks: {individual: [0, 4]}, ignore_flats: {batch: [{start: 1, stop: 5}]}}");
  EXPECT_EQ(some.dark, mean_of(picked(all, {1})));
  EXPECT_EQ(some.flat, mean_of(picked(all, {9})));
  EXPECT_THAT(some.warnings, says("'ignore_darks' names frame 4"));
}

TEST_F(Conventions, ThePreviewKnowsItsKeywordsAndOffsets) {
  const auto keeps = [&](const std::string& preview, Range rows, Range columns) {
    return same_bits(load(path, "preview: " + preview).projections, picked(all, projections, rows, columns));
  };
  EXPECT_TRUE(keeps("{detector_y: mid, detector_x: mid}", {2, 5}, {2, 4}));
  EXPECT_TRUE(keeps("{detector_y: {start: mid, stop: end, stop_offset: -1}, detector_x: {start_offset: 2}}",
                    {3, 7}, {2, 7}));
  EXPECT_TRUE(
      keeps("{detector_y: {start: begin, start_offset: -4, stop: 1}, detector_x: null}", {0, 1}, {0, 7}));
  EXPECT_THAT(load(path, "preview: {detector_x: {stop: mid, stop_offset: 9}}").warnings,
              says("detector_x", "12", "7 is used"));
  EXPECT_THAT(refusal(path, "preview: {detector_y: {stop: 9}}"),
              says("p.yaml:1:", "detector_y", "9", "8 rows"));
  EXPECT_THAT(refusal(path, "preview: {detector_y: {start: 8}}"), says("detector_y", "empty"));
}

TEST_F(Conventions, TheRangeOfAnglesCountsStoredFramesAndKeepsAllFlats) {
  const Loaded loaded = load(path, "preview: {angles: {start: 4, stop: 8}}");
  EXPECT_TRUE(same_bits(loaded.projections, picked(all, {4, 7})));
  EXPECT_THAT(loaded.degrees(), ElementsAre(40, 70));
  EXPECT_EQ(loaded.flat, mean_of(picked(all, {2, 5, 9})));
  EXPECT_THAT(refusal(path, "preview: {angles: {stop: 3}}"), says("no projection", "from 3 to 8"));

  const std::string subset = "{preview: {angles: {stop: 4}}, continuous_scan_subset: {start: 7, stop: 9}}";
  EXPECT_THAT(load(path, subset).degrees(), ElementsAre(70, 80));
  EXPECT_THAT(load(*open_scan(path, parameters(subset), Range{3, 5})).degrees(), ElementsAre(30, 40));
}

}  // namespace
}  // namespace sinoflow::testing
