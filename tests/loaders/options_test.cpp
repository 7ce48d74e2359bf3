#include <cmath>

#include "tests/loaders/loading.hpp"
#include "tests/support/hostile_parameters.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

std::string fault_in(const std::string& yaml) {
  return error_of([&] { check_loader(parameters(yaml)); });
}

TEST(LoaderOptions, DefaultsAreFilledInAndTheResultChecksAgain) {
  const Value filled = check_loader(parameters("{image_key_path: null, darks: ignore, name: tomo, pad: 0}"));
  EXPECT_EQ(*filled.find("data_path"), Value("auto"));
  EXPECT_EQ(*filled.find("image_key_path"), Value());
  EXPECT_EQ(*filled.find("darks"), Value("ignore"));
  EXPECT_EQ(check_loader(filled), filled);
  EXPECT_EQ(check_loader(Value()), check_loader(parameters("{}")));
}

TEST(LoaderOptions, AnUnknownKeyAtAnyDepthGetsItsPlaceAndASuggestion) {
  EXPECT_THAT(fault_in("datapath: auto"), says("p.yaml:1:1:", "'datapath'", "Did you mean 'data_path'?"));
  EXPECT_THAT(fault_in("preview:\n  detector_y:\n    strat: 1"),
              says("p.yaml:3:5:", "preview.detector_y", "'start'?"));
  EXPECT_THAT(fault_in("ignore_flats: {batch: [{start: 1, stopp: 2}]}"), says("batch[0]", "'stop'?"));
  EXPECT_THAT(fault_in("darks: {files: a.h5}"), says("'file'?"));
  EXPECT_THAT(fault_in("preview: {detector_y: {start:2, stop:4}}"), says("'start:2'", "a space after"));
}

TEST(LoaderOptions, AWrongValueIsShownWithWhatWouldBeRight) {
  EXPECT_THAT(fault_in("data_path: 4"), says("p.yaml:1:12:", "is 4", "path of a dataset"));
  EXPECT_THAT(fault_in("data_path: REQUIRED"), says("REQUIRED"));
  EXPECT_THAT(fault_in("flats: none"), says("'flats'", "ignore"));
  EXPECT_THAT(fault_in("preview: [null, null, null]"), says("2023", "detector_y: {start"));
  EXPECT_THAT(fault_in("preview: {angles: mid}"), says("preview.angles", "is mid"));
  EXPECT_THAT(fault_in("preview: {detector_x: {start: -1}}"), says("is -1", "0 or more"));
  EXPECT_THAT(fault_in("preview: {detector_x: {start: 1.5}}"), says("whole number"));
  EXPECT_THAT(fault_in("preview: {detector_x: {stop_offset: 1e30}}"), says("stop_offset", "size"));
  EXPECT_THAT(fault_in("continuous_scan_subset: {start: 5, stop: 5}"), says("more than the start"));
  EXPECT_THAT(fault_in("rotation_angles: {}"), says("either"));
  EXPECT_THAT(fault_in("rotation_angles: {file: angles.txt, data_path: a}"), says("either"));
  EXPECT_THAT(fault_in("rotation_angles: {file: 3}"), says("rotation_angles.file", "text file"));
  EXPECT_THAT(fault_in("rotation_angles: {user_defined: {start_angle: 0, angles_total: 9}}"),
              says("stop_angle", "missing"));
}

/// Copies of `whole`, in each of which one value, at any depth, is a hostile one.
std::vector<Value> spoilt_copies(const Value& whole) {
  std::vector<Value> copies = hostile_values();
  if (whole.kind() == Value::Kind::list) {
    for (const Value& item : spoilt_copies(whole.list().front())) copies.emplace_back(Value::List{item});
  }
  for (std::size_t index = 0; whole.kind() == Value::Kind::map && index < whole.map().size(); ++index) {
    Value::Map map = whole.map();
    for (const Value& item : spoilt_copies(whole.map()[index].value)) {
      map[index].value = item;
      copies.emplace_back(map);
    }
  }
  return copies;
}

TEST(LoaderOptions, HostileValuesAreRefusedOrGiveASoundScan) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "scan.nxs";
  TestFile(path).scan({2, 2, 1, 1, 0, 0, 0}, counts({7, 4, 5}));
  const std::string range = "{start: begin, stop: end, start_offset: 0, stop_offset: 0}";
  const std::vector<std::string> sound{
      "{data_path: auto, image_key_path: auto}",
      "rotation_angles: {data_path: /entry/data/rotation_angle, file: null}",
      "rotation_angles: {user_defined: {start_angle: 0, stop_angle: 180, angles_total: 3}}",
      "darks: {file: input_data, data_path: /entry/data/data, image_key_path: null}",
      "ignore_flats: {individual: [2], batch: [{start: 2, stop: 2}]}",
      "preview: {angles: " + range + ", detector_x: " + range + "}",
      "continuous_scan_subset: {start: 1, stop: 6}"};
  for (const std::string& yaml : sound) {
    ASSERT_NO_THROW(load(path, yaml)) << yaml;
    for (const Value& spoilt : spoilt_copies(parameters(yaml))) {
      std::unique_ptr<Scan> scan;
      try {
        scan = open_scan(path, check_loader(spoilt), std::nullopt);
      } catch (const Error&) {
        continue;
      }
      const Loaded loaded = load(*scan);
      EXPECT_GT(loaded.projections.shape().voxels(), 0) << spoilt.to_yaml();
      for (const double angle : loaded.degrees()) EXPECT_TRUE(std::isfinite(angle)) << spoilt.to_yaml();
    }
  }
}

}  // namespace
}  // namespace sinoflow::testing
