#include "tests/loaders/loading.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "runtime/core/buffer.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::testing {

using namespace loaders;

std::vector<double> Loaded::degrees() const {
  std::vector<double> angles = projections.volume.angles;
  for (double& angle : angles) angle = std::round(angle * 180e6 / std::numbers::pi) / 1e6;
  return angles;
}

Value parameters(const std::string& yaml) { return parse_yaml(yaml, "p.yaml").root; }

Loaded load(const Scan& scan, Reading reading) {
  const ScanLayout& layout = scan.layout();
  const Shape shape = layout.volume.shape;
  Loaded loaded{Array(layout.volume), Image(shape.rows * shape.columns, -1),
                Image(shape.rows * shape.columns, -1)};
  for (const std::string& warning : scan.warnings()) loaded.warnings += warning + "\n";
  Workers workers(reading.workers);
  const IoPool pool({.cores = reading.workers, .waiting = 2 * (reading.workers - 1)});
  MemoryBudget averaging(layout.averaging.total(io::limits()));
  scan.average_references({}, loaded.dark, loaded.flat, averaging, workers);

  MemoryBudget budget(layout.reading.total(io::limits()));
  const std::unique_ptr<Source> source = scan.open(budget, workers);
  EXPECT_EQ(budget.leased(), budget.limit());
  const Range slices{0, shape.slices(reading.pattern)};
  for (std::size_t first = 0; first < slices.end; first += reading.block) {
    const Range part = slices.piece(first, reading.block);
    std::vector<std::byte> memory(part.size() * layout.volume.slice_stride(reading.pattern), std::byte{0xFF});
    const Block block = Block::at(memory.data(), layout.volume, reading.pattern, part);
    source->read(block);
    loaded.projections.copy_from(block);
  }
  return loaded;
}

Loaded load(const std::filesystem::path& path, const std::string& yaml, Reading reading) {
  return load(*open_scan(path, parameters(yaml), std::nullopt), reading);
}

std::string refusal(const std::filesystem::path& path, const std::string& yaml) {
  ::testing::internal::CaptureStderr();
  std::string message = error_of([&] { load(path, yaml); });
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  return message;
}

::testing::Matcher<std::string> says_all(const std::vector<std::string>& words) {
  std::vector<::testing::Matcher<std::string>> matchers;
  matchers.reserve(words.size());
  for (const std::string& word : words) matchers.emplace_back(::testing::HasSubstr(word));
  return ::testing::AllOfArray(matchers);
}

Array counts(Shape shape, unsigned seed) {
  std::minstd_rand random(seed);
  return {shape, DType::u16, [&](std::size_t, std::size_t, std::size_t) { return random() % 128; }};
}

Array picked(const Array& all, const Indices& frames, Range rows, Range columns) {
  if (rows.empty()) rows = {0, all.shape().rows};
  if (columns.empty()) columns = {0, all.shape().columns};
  return {{frames.size(), rows.size(), columns.size()},
          all.volume.dtype,
          [&](std::size_t frame, std::size_t row, std::size_t column) {
            return all(frames[frame], rows.begin + row, columns.begin + column);
          }};
}

Image mean_of(const Array& frames) {
  const auto [count, rows, columns] = frames.shape();
  Image mean(rows * columns);
  for (std::size_t pixel = 0; pixel < mean.size(); ++pixel) {
    double sum = 0;
    for (std::size_t frame = 0; frame < count; ++frame)
      sum += frames(frame, pixel / columns, pixel % columns);
    mean[pixel] = static_cast<float>(sum / static_cast<double>(count));
  }
  return mean;
}

}  // namespace sinoflow::testing
