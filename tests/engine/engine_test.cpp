#include "engine/engine.hpp"

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "engine/run/run_folder.hpp"
#include "loaders/loader.hpp"
#include "loaders/phantom/phantom.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/read_volume.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;
using namespace engine;

using ::testing::Contains;
using ::testing::HasSubstr;

std::string voxels_of(const engine::RunResult& result) {
  const Block held = result.volumes.at(0).block();
  std::string voxels;
  for (std::size_t angle = 0; angle < held.angles().end; ++angle) {
    for (std::size_t row = 0; row < held.rows().end; ++row)
      voxels.append(reinterpret_cast<const char*>(held.line(angle, row)), held.line_bytes());
  }
  return voxels;
}

/// The images of a run of 'standard', by name.
std::map<std::string, std::string> images_of(const engine::RunResult& result) {
  std::map<std::string, std::string> images;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(result.folder)) {
    if (entry.path().extension() == ".tif") images[entry.path().filename()] = read_file(entry.path());
  }
  EXPECT_FALSE(images.empty());
  return images;
}

Value step(const std::string& module, const std::string& method, const Value::Map& parameters = {}) {
  return Value::Map{{"method", method}, {"module_path", module}, {"parameters", parameters}};
}

Value loader(const Value::Map& parameters = {}) {
  return step("httomo.data.hdf.loaders", "standard_tomo", parameters);
}

class OnProgress : public Observer {
 public:
  explicit OnProgress(std::function<void()> action) : action_(std::move(action)) {}
  void progress(const Progress& /*progress*/) override {
    if (const auto once = std::exchange(action_, {})) once();
  }

 private:
  std::function<void()> action_;
};

class Engine : public ::testing::Test {
 protected:
  Engine() {
    write_phantom(scan, {.shape = {61, 12, 64}, .axis_offset = 1.5});
    write_phantom(other_scan, {.shape = {45, 9, 80}, .seed = 2});
  }

  Request into_folder(const std::filesystem::path& input, const std::string& name) const {
    return {.scan = input,
            .pipeline = "standard",
            .out_dir = folder / "out",
            .output_folder_name = name,
            .threads = 2};
  }
  static Request into_memory(const std::filesystem::path& input) {
    return {.scan = input, .pipeline = "standard", .to_memory = true, .threads = 2};
  }

  TemporaryFolder folder;
  std::filesystem::path scan = folder / "scan.nxs";
  std::filesystem::path other_scan = folder / "other.nxs";
};

TEST_F(Engine, ARunIsUnaffectedByTheOneBefore) {
  const engine::RunResult first = engine::run(into_folder(scan, "first"));
  engine::run(into_folder(other_scan, "between"));
  std::filesystem::remove(other_scan);
  const engine::RunResult second = engine::run(into_folder(scan, "second"));
  EXPECT_EQ(images_of(second), images_of(first));
  EXPECT_EQ(read_report(second.folder).at("identity").to_yaml(),
            read_report(first.folder).at("identity").to_yaml());
}

TEST_F(Engine, RunsAtOnceGiveTheBitsOfLoneRuns) {
  const auto lone_images = images_of(engine::run(into_folder(scan, "lone")));
  const auto other_images = images_of(engine::run(into_folder(other_scan, "other")));
  const std::string lone_voxels = voxels_of(engine::run(into_memory(other_scan)));

  std::latch all_compute(3);
  const auto start = [&](const Request& request) {
    return std::async(std::launch::async, [&all_compute, request] {
      OnProgress observer([&] { all_compute.arrive_and_wait(); });
      return engine::run(request, observer);
    });
  };
  auto one = start(into_folder(scan, "together"));
  auto beside = start(into_folder(other_scan, "beside"));
  auto other = start(into_memory(other_scan));
  EXPECT_EQ(images_of(one.get()), lone_images);
  EXPECT_EQ(images_of(beside.get()), other_images);
  EXPECT_EQ(voxels_of(other.get()), lone_voxels);
}

TEST_F(Engine, MemoryGetsTheVoxelsAndTheCentreOfARunIntoAFolder) {
  const engine::RunResult held = engine::run(into_memory(scan));
  const engine::RunResult written = engine::run(into_folder(scan, "written"));
  const HeldVolume& volume = held.volumes.at(0);
  ASSERT_EQ(volume.volume.shape, (Shape{64, 12, 64}));
  EXPECT_EQ(held.side_outputs.at("centering").to_yaml(), written.side_outputs.at("centering").to_yaml());
  EXPECT_THAT(held.warnings, Contains(HasSubstr("save_to_images is left out")));

  const Array saved = read_volume(written.folder / volume.name);
  EXPECT_EQ(voxels_of(held),
            std::string(reinterpret_cast<const char*>(saved.bytes.data()), saved.bytes.size()));
}

TEST_F(Engine, AStopTokenEndsARunWhichCanBeResumed) {
  std::stop_source source;
  OnProgress observer([&] { source.request_stop(); });
  Request request = into_folder(scan, "stopped");
  EXPECT_THROW(engine::run(request, observer, source.get_token()), Interrupted);
  EXPECT_EQ(read_report(folder / "out" / "stopped").at("status").text(), "interrupted");
  EXPECT_THROW(engine::run(into_memory(scan), observer, source.get_token()), Interrupted);

  request.resume = true;
  EXPECT_EQ(images_of(engine::run(request)), images_of(engine::run(into_folder(scan, "whole"))));
}

TEST_F(Engine, TheBudgetCountsFromTheStartOfTheRun) {
  Request request = into_folder(scan, "least");
  request.max_memory = {MemoryChoice::Kind::least};
  const Bytes least = engine::plan(request).plan.budget;

  const std::vector<char> callers_own(2 * least, 1);
  request.max_memory = {MemoryChoice::Kind::given, least};
  const Value report = read_report(engine::run(request).folder);
  EXPECT_LE(static_cast<Bytes>(report.at("measured_peak_bytes").integer()), least);
  request.max_memory.bytes = least / 2;
  EXPECT_THROW(engine::plan(request), Error);
}

TEST_F(Engine, TakesAScanThatIsOpenAlready) {
  Request request = into_memory({});
  request.scan_object = std::shared_ptr<const Scan>(open_scan(scan, {}, std::nullopt));
  EXPECT_EQ(voxels_of(engine::run(request)), voxels_of(engine::run(into_memory(scan))));

  engine::preview(request, {.row = 3, .output = folder / "open.png"});
  engine::preview(into_memory(scan), {.row = 3, .output = folder / "file.png"});
  EXPECT_EQ(read_file(folder / "open.png"), read_file(folder / "file.png"));

  request.overrides.emplace_back("loader.preview.detector_y.start=2");
  EXPECT_THAT(error_of([&] { engine::run(request); }), HasSubstr("open already"));
}

TEST_F(Engine, ResultsInMemoryCountAgainstTheBudget) {
  Request request = into_memory(scan);
  request.max_memory = {MemoryChoice::Kind::least};
  const Bytes for_one = engine::plan(request).plan.allowance;
  EXPECT_EQ(voxels_of(engine::run(request)), voxels_of(engine::run(into_memory(scan))));

  request.save_all = true;
  const engine::RunResult all = engine::run(request);
  Bytes held = 0;
  for (const HeldVolume& volume : all.volumes) held += volume.voxels->size();
  ASSERT_GT(all.volumes.size(), 1);
  EXPECT_GE(engine::plan(request).plan.allowance - for_one,
            held - 64 * 12 * 64 * sizeof(float) - page_size());
}

TEST_F(Engine, ConvertsInspectsAndReducesWithoutAnOwner) {
  const std::filesystem::path copy = folder / "copy.zarr";
  std::stop_source stopped;
  stopped.request_stop();
  EXPECT_THROW(engine::convert({.input = scan, .output = copy}, silent_observer(), stopped.get_token()),
               Interrupted);
  ASSERT_FALSE(std::filesystem::exists(copy));

  engine::convert({.input = scan, .output = copy});
  const Value found = engine::inspect(copy);
  EXPECT_EQ(found.at("projections").integer(), 61);
  engine::reduce_moments({.store = copy,
                          .names = {found.at("paths").map().front().value.text()},
                          .output = folder / "moments.h5"});
  EXPECT_TRUE(std::filesystem::exists(folder / "moments.h5"));
  // It was the input of those two, and is none of this call.
  engine::convert({.input = other_scan, .output = copy, .streaming = {.overwrite = true}});
  EXPECT_EQ(engine::inspect(copy).at("projections").integer(), 45);
}

TEST_F(Engine, FindsTheCentreWithoutAnOwner) {
  const AxisFinding finding = engine::centre(into_memory(scan), {.output = folder / "sheet.png"});
  ASSERT_TRUE(finding.survey.line.is_found());
  EXPECT_NEAR(finding.survey.line.centre, 33, 0.5);
}

TEST_F(Engine, ABatchGoesOnAfterAScanThatFails) {
  const engine::BatchResult result = engine::batch({.scans = {folder / "absent.nxs", scan}},
                                                   {.pipeline = "standard", .out_dir = folder / "out"});
  ASSERT_EQ(result.rows.size(), 2);
  EXPECT_EQ(result.rows[0].status, ScanStatus::failed);
  EXPECT_EQ(result.rows[1].status, ScanStatus::completed);
}

class Arrays : public ::testing::Test {
 protected:
  Arrays() {
    for (std::size_t index = 0; index < counts.size(); ++index)
      counts[index] = static_cast<std::uint16_t>(100 + index);
  }

  static FrameArray frames(const std::vector<std::uint16_t>& values) {
    return FrameArray::dense(values.data(), {values.size() / 40, 5, 8}, DType::u16);
  }
  Request request(const Value::Map& loader_parameters = {}) const {
    Value::Map correction = step("sinoflow.methods", "flat_field", {{"minus_log", false}}).map();
    correction.push_back({"save_result", true});
    return {.scan_object = arrays,
            .pipeline_object = Value::List{loader(loader_parameters), correction},
            .to_memory = true};
  }

  std::vector<std::uint16_t> counts = std::vector<std::uint16_t>(120);
  std::vector<std::uint16_t> darks = std::vector<std::uint16_t>(40, 100);
  std::vector<std::uint16_t> flats = std::vector<std::uint16_t>(80, 356);
  ScanArrays arrays{frames(counts), frames(darks), frames(flats), {0, 60, 120}};
};

TEST_F(Arrays, AreCroppedAndCorrectedByAPipelineObject) {
  const auto range = [](int start, int stop) { return Value::Map{{"start", start}, {"stop", stop}}; };
  const engine::RunResult result = engine::run(request(
      {{"preview",
        Value::Map{{"angles", range(1, 3)}, {"detector_y", range(2, 5)}, {"detector_x", range(1, 7)}}}}));
  ASSERT_EQ(result.volumes.at(0).volume.shape, (Shape{2, 3, 6}));
  const std::span<const float> values = result.volumes.at(0).voxels->as<const float>();
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t stored = (1 + index / 18) * 40 + (2 + index / 6 % 3) * 8 + 1 + index % 6;
    EXPECT_FLOAT_EQ(values[index], static_cast<float>(stored) / 256) << index;
  }
}

TEST_F(Arrays, AreRefusedWhereTheyDisagree) {
  const auto expect_refusal = [](const Request& wrong, const std::string& cause) {
    EXPECT_THAT(error_of([&] { engine::plan(wrong); }), HasSubstr(cause));
  };
  expect_refusal(request({{"data_path", "/exchange/data"}}), "the scan is in memory");
  arrays.flats->shape = {2, 8, 5};
  expect_refusal(request(), "the flats are 8 x 5");
  arrays.degrees = {0, 1, 2};
  expect_refusal(request(), "span only 2 degrees");
  arrays.degrees.pop_back();
  expect_refusal(request(), "2 angles for 3 projections");
  arrays.projections.shape.angles = 0;
  expect_refusal(request(), "empty: 0 x 5 x 8");
}

}  // namespace
}  // namespace sinoflow::testing
