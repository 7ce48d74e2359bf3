#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cli/commands.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/json.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

/// The version of the keys of `inspect --json`.
constexpr int inspection_format_version = 1;

template <class Items>
Value list_of(const Items& items) {
  return Value::List(items.begin(), items.end());
}

Value quantity(const std::optional<ScanDescription::Quantity>& recorded) {
  if (!recorded) return {};
  return Value::Map{{"value", recorded->value},
                    {"unit", recorded->unit.empty() ? Value() : Value(recorded->unit)}};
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

std::string loader_step(const Value::Map& parameters) {
  std::string text = "- method: standard_tomo\n  module_path: httomo.data.hdf.loaders\n  parameters:\n";
  for (const Value::Entry& entry : parameters)
    text += fmt::format("    {}: {}\n", entry.key, entry.value.to_yaml());
  return text;
}

Value describe(const std::filesystem::path& scan) {
  // Most TIFF scans hold no angles, and the loader wants some.
  const std::optional<std::size_t> needed = is_tiff(scan) ? tiff_angles_needed(scan) : std::nullopt;
  const bool has_angles = !needed;
  Value::Map parameters;
  if (needed) parameters.push_back({"rotation_angles", half_turn(*needed)});
  const auto [found, opened] = inspect_scan(scan, parameters);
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
                    {"recorded", list_of(recorded)},
                    {"warnings", list_of(opened->warnings())},
                    {"loader_step", has_angles ? Value() : Value(loader_step(parameters))}};
}

Value describe_unknown(std::vector<FrameCandidate> candidates) {
  const auto voxels = [](const FrameCandidate& array) {
    return static_cast<double>(array.shape[0]) * static_cast<double>(array.shape[1]) *
           static_cast<double>(array.shape[2]);
  };
  std::ranges::stable_sort(candidates, std::greater(), voxels);
  Value::List datasets;
  for (const FrameCandidate& array : candidates) {
    datasets.emplace_back(
        Value::Map{{"path", array.path}, {"shape", list_of(array.shape)}, {"type", array.type}});
  }
  const FrameCandidate& largest = candidates.front();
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

std::string joined(const Value& list, const std::string& joint) {
  std::string text;
  for (const Value& item : list.list())
    text += (text.empty() ? "" : joint) + (item.is_number() ? item.to_yaml() : item.text());
  return text;
}

void print_known(const Value& found) {
  const auto at = [&](const char* key) -> const Value& { return *found.find(key); };
  const auto line = [](const std::string& label, const std::string& text) {
    fmt::print("{:<14}{}\n", label + ":", text);
  };
  line("Format", at("format").text() + (at("convention").is_null() ? "" : ", " + at("convention").text()));
  for (const Value::Entry& path : at("paths").map()) line("  " + path.key, path.value.text());
  line("Frames", joined(at("shape"), " x ") + ", " + at("type").text());
  line("Chunks", at("chunks").is_null() ? "none" : joined(at("chunks"), " x "));
  line("Compression", at("compression").list().empty() ? "none" : joined(at("compression"), ", then "));
  line("Projections", fmt::format("{} ({} when loaded)", at("projections").integer(),
                                  format_size(at("loaded_bytes").integer())));
  line("Darks", at("darks").to_yaml());
  line("Flats", at("flats").to_yaml());
  const Value& angles = at("angles");
  line("Angles", angles.is_null()
                     ? "not recorded"
                     : fmt::format("{:g} to {:g} degrees, read as {}", angles.find("min_degrees")->real(),
                                   angles.find("max_degrees")->real(), angles.find("unit")->text()));
  for (const auto& [label, key] : {std::pair{"Pixel size", "pixel_size"}, std::pair{"Distance", "distance"},
                                   std::pair{"Energy", "energy"}}) {
    const Value* const unit = at(key).find("unit");
    line(label, unit == nullptr ? "not recorded"
                                : fmt::format("{:g} {}", at(key).find("value")->real(),
                                              unit->is_null() ? "(no unit)" : unit->text()));
  }
  if (!at("recorded").list().empty()) line("Also used", joined(at("recorded"), ", "));
  for (const Value& warning : at("warnings").list()) fmt::print("warning: {}\n", warning.text());
  if (at("loader_step").is_null()) return;
  fmt::print("\nA loader step to paste. Correct its angles, or give {{file: NAME}} for a list of them:\n\n{}",
             at("loader_step").text());
}

void print_unknown(const Value& found) {
  fmt::print("It is neither NXtomo nor DXchange. Its 3D datasets, the largest first:\n");
  for (const Value& array : found.find("datasets")->list()) {
    fmt::print("  {}  {}, {}\n", array.find("path")->text(), joined(*array.find("shape"), " x "),
               array.find("type")->text());
  }
  fmt::print(
      "\nA loader step to paste, which is a guess: check its angles. Without image keys it takes every "
      "frame\n"
      "for a projection, so add 'darks' and 'flats'.\n\n{}",
      found.find("loader_step")->text());
}

}  // namespace

void inspect_command(const std::filesystem::path& scan, bool json) {
  Value found;
  try {
    found = describe(scan);
  } catch (const NoConvention&) {
    std::vector<FrameCandidate> candidates = list_3d_arrays(scan);
    if (candidates.empty()) throw;
    found = describe_unknown(std::move(candidates));
  }
  if (json) return fmt::print("{}", to_json(found));
  found.find("interpreted")->boolean() ? print_known(found) : print_unknown(found);
}

}  // namespace sinoflow
