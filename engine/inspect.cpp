#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/engine.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "loaders/loader.hpp"

namespace sinoflow::engine {
namespace {

/// The version of the keys of `inspect --json`.
constexpr int inspection_format_version = 1;

template <class Items>
Value list_of(const Items& items) {
  return Value::List(items.begin(), items.end());
}

Value quantity(const std::optional<loaders::ScanDescription::Quantity>& recorded) {
  if (!recorded) return {};
  return Value::Map{{"value", recorded->value},
                    {"unit", recorded->unit.empty() ? Value() : Value(recorded->unit)}};
}

Value as_used(const Acquisition& acquisition) {
  const auto or_null = [](std::optional<double> number) { return number ? Value(*number) : Value(); };
  Value shifts;
  if (acquisition.shifts) {
    const auto [least, greatest] = std::ranges::minmax(*acquisition.shifts);
    shifts = Value::Map{{"min_pixels", least}, {"max_pixels", greatest}};
  }
  const std::string& fault = acquisition.translation_fault;
  return Value::Map{{"pixel_size_um", or_null(acquisition.pixel_size)},
                    {"distance_m", or_null(acquisition.distance)},
                    {"energy_kev", or_null(acquisition.energy)},
                    {"shifts", shifts},
                    {"travel_rows", acquisition.travel},
                    {"translation_fault", fault.empty() ? Value() : Value(fault)}};
}

Value angle_range(const Angles& angles, const std::string& stored_unit) {
  const auto degrees = [](double radians) { return std::round(radians * 180e6 / std::numbers::pi) / 1e6; };
  const auto [least, greatest] = std::minmax_element(angles.begin(), angles.end());
  return Value::Map{
      {"min_degrees", degrees(*least)}, {"max_degrees", degrees(*greatest)}, {"unit", stored_unit}};
}

Value half_turn(std::size_t projections) {
  return Value::Map{
      {"user_defined", Value::Map{{"start_angle", 0}, {"stop_angle", 180}, {"angles_total", projections}}}};
}

Value describe(const std::filesystem::path& scan) {
  // Most TIFF scans hold no angles, and the loader wants some.
  const std::optional<std::size_t> needed =
      loaders::is_tiff(scan) ? loaders::tiff_angles_needed(scan) : std::nullopt;
  const bool has_angles = !needed;
  Value::Map parameters;
  if (needed) parameters.push_back({"rotation_angles", half_turn(*needed)});
  const auto [found, opened] = loaders::inspect_scan(scan, parameters);
  const Volume& volume = opened->layout().volume;
  std::vector<std::string> recorded = opened->layout().corrections;
  recorded.insert(recorded.end(), found.exposures.begin(), found.exposures.end());
  return Value::Map{{"format_version", inspection_format_version},
                    {"interpreted", true},
                    {"format", found.format},
                    {"convention", found.convention.empty() ? Value() : Value(found.convention)},
                    {"paths", found.paths},
                    {"shape", list_of(found.shape)},
                    {"type", found.type},
                    {"chunks", found.chunks.empty() ? Value() : list_of(found.chunks)},
                    {"compression", list_of(found.compression)},
                    {"projections", volume.shape.angles},
                    {"darks", found.darks},
                    {"flats", found.flats},
                    {"loaded_bytes", volume.bytes()},
                    {"angles", has_angles ? angle_range(volume.angles, found.angle_unit) : Value()},
                    {"pixel_size", quantity(found.pixel_size)},
                    {"distance", quantity(found.distance)},
                    {"energy", quantity(found.energy)},
                    {"acquisition", as_used(volume.acquisition)},
                    {"recorded", list_of(recorded)},
                    {"warnings", list_of(opened->warnings())},
                    {"loader_step", has_angles ? Value() : Value(loader_step(parameters))}};
}

Value describe_unknown(std::vector<loaders::FrameCandidate> candidates) {
  const auto voxels = [](const loaders::FrameCandidate& array) {
    return static_cast<double>(array.shape[0]) * static_cast<double>(array.shape[1]) *
           static_cast<double>(array.shape[2]);
  };
  std::ranges::stable_sort(candidates, std::greater(), voxels);
  Value::List datasets;
  for (const loaders::FrameCandidate& array : candidates) {
    datasets.emplace_back(
        Value::Map{{"path", array.path}, {"shape", list_of(array.shape)}, {"type", array.type}});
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
