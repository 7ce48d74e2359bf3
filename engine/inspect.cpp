#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/scan_name.hpp"
#include "loaders/images/image_scan.hpp"
#include "loaders/images/listing.hpp"
#include "loaders/images/scan_format.hpp"
#include "loaders/loader.hpp"

namespace sinoflow::engine {
namespace {

/// `stop` is for the user to fill in, unless the scan is only to be opened.
Value even_angles(std::size_t projections, const Value& stop = "REQUIRED") {
  return Value::Map{
      {"user_defined", Value::Map{{"start_angle", 0}, {"stop_angle", stop}, {"angles_total", projections}}}};
}

/// A list or a table with `count` angles, in the scan's folder or under its name beside it.
std::optional<std::filesystem::path> find_angles_file(const std::filesystem::path& scan, std::size_t count) {
  const bool is_folder = std::filesystem::is_directory(scan);
  const std::filesystem::path above =
      (std::filesystem::absolute(scan) / "").lexically_normal().parent_path().parent_path();
  std::vector<std::filesystem::path> candidates;
  for (const std::string ending : {".txt", ".csv", ".tsv", ".tlt"}) {
    candidates.push_back(above / (scan_stem(scan) + ending));
    candidates.push_back(above / ("angles_" + scan_stem(scan) + ending));
    for (const std::string& name :
         is_folder ? loaders::files_matching(scan, "*" + ending) : std::vector<std::string>())
      candidates.push_back(std::filesystem::absolute(scan) / name);
  }
  for (const std::filesystem::path& file : candidates) {
    try {
      const loaders::RecordedAngles angles = loaders::read_angles_file(file);
      if (angles.values.size() == count || angles.files.size() > count) return file;
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

Value describe_without_angles(const std::filesystem::path& scan, loaders::MissingAngles missing) {
  Value::Map parameters{{"rotation_angles", even_angles(missing.count, 180)}};
  if (missing.are_sinograms) parameters.push_back({"sinograms", true});
  const OpenedScan opened(scan, parameters);
  const std::optional<std::filesystem::path> file = find_angles_file(scan, missing.count);
  parameters.front().value = even_angles(missing.count);
  if (file) parameters.front().value = Value::Map{{"file", file->string()}};
  if (opened.volume().appearance == Appearance::line_integrals)
    parameters.push_back({"line_integrals", true});
  Value::Map description = opened.description().map();
  for (Value::Entry& entry : description) {
    if (entry.key == "angles") entry.value = {};
    if (entry.key == "loader_step") entry.value = loader_step(parameters);
  }
  return description;
}

Value describe(const std::filesystem::path& scan) {
  // Most image files hold no angles, and the loader wants some.
  if (loaders::format_of(scan, "scan") == loaders::ScanFormat::tiff) {
    if (const auto missing = loaders::missing_angles(scan)) return describe_without_angles(scan, *missing);
  }
  return OpenedScan(scan, Value()).description();
}

Value describe_unknown(std::vector<loaders::FrameCandidate> candidates) {
  const auto voxels = [](const loaders::FrameCandidate& array) {
    return static_cast<double>(array.shape[0]) * static_cast<double>(array.shape[1]) *
           static_cast<double>(array.shape[2]);
  };
  std::ranges::stable_sort(candidates, std::greater(), voxels);
  Value::List datasets;
  for (const loaders::FrameCandidate& array : candidates) {
    datasets.emplace_back(Value::Map{{"path", array.path},
                                     {"shape", Value::List(array.shape.begin(), array.shape.end())},
                                     {"type", array.type}});
  }
  const loaders::FrameCandidate& largest = candidates.front();
  // Angles of our own would have to leave out the darks and flats, which only the keys can count.
  const bool has_keys = largest.keys && largest.angles;
  Value angles = even_angles(largest.shape[0]);
  if (largest.angles) angles = Value::Map{{"data_path", *largest.angles}};
  return Value::Map{
      {"format_version", inspection_format_version},
      {"interpreted", false},
      {"datasets", datasets},
      {"loader_step", loader_step({{"data_path", largest.path},
                                   {"image_key_path", has_keys ? Value(*largest.keys) : Value()},
                                   {"rotation_angles", angles}})}};
}

}  // namespace

Value inspect(const std::filesystem::path& scan) {
  try {
    return describe(scan);
  } catch (const loaders::NoConvention&) {
    std::vector<loaders::FrameCandidate> candidates = loaders::list_3d_arrays(scan);
    if (candidates.empty()) throw;
    return describe_unknown(std::move(candidates));
  }
}

std::string loader_step(const Value::Map& parameters) {
  std::string text = "- method: standard_tomo\n  module_path: httomo.data.hdf.loaders\n  parameters:\n";
  for (const Value::Entry& entry : parameters)
    text += fmt::format("    {}: {}\n", entry.key, entry.value.to_yaml());
  return text;
}

}  // namespace sinoflow::engine
