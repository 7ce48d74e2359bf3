#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "loaders/loader.hpp"

namespace sinoflow::engine {
namespace {

Value half_turn(std::size_t projections) {
  return Value::Map{
      {"user_defined", Value::Map{{"start_angle", 0}, {"stop_angle", 180}, {"angles_total", projections}}}};
}

Value describe(const std::filesystem::path& scan) {
  // Most TIFF scans hold no angles, and the loader wants some.
  const std::optional<std::size_t> needed =
      loaders::is_tiff(scan) ? loaders::tiff_angles_needed(scan) : std::nullopt;
  Value::Map parameters;
  if (needed) parameters.push_back({"rotation_angles", half_turn(*needed)});
  Value::Map description = OpenedScan(scan, parameters).description().map();
  for (Value::Entry& entry : description) {
    if (needed && entry.key == "angles") entry.value = {};
    if (needed && entry.key == "loader_step") entry.value = loader_step(parameters);
  }
  return description;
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
  Value angles = half_turn(largest.shape[0]);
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
