#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "engine/engine.hpp"
#include "runtime/core/json.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::cli {
namespace {

std::string joined(const Value& list, const std::string& joint) {
  std::string text;
  for (const Value& item : list.list())
    text += (text.empty() ? "" : joint) + (item.is_number() ? item.to_yaml() : item.text());
  return text;
}

std::string reading_text(const Value& recorded, const Value& converted) {
  if (recorded.is_null()) return "not recorded";
  const Value& unit = recorded.at("unit");
  return fmt::format("{:g} {}{}", recorded.at("value").real(), unit.is_null() ? "(no unit)" : unit.text(),
                     converted.is_null() ? ", which cannot be used" : "");
}

void line(const std::string& label, const std::string& text) { fmt::print("{:<14}{}\n", label + ":", text); }

void print_volume(const Value& found) {
  const Value& volume = found.at("volume");
  const Value& size = volume.at_or_null("element_size_um");
  line("Format", found.at("format").text() + ", a reconstructed volume");
  line("Slices", joined(volume.at("shape"), " x ") + " (z, y, x), " + found.at("type").text());
  line("Voxel size", size.is_null() ? "not recorded" : joined(size, " x ") + " um");
  line("Values", volume.find("units") == nullptr ? "of no known unit" : volume.at("units").text());
  line("First row", volume.at("first_row").to_yaml());
  if (const Value* const height = volume.find("height_um")) line("Height", height->to_yaml() + " um");
  fmt::print(
      "\n'sinoflow export' writes it in another format, and 'sinoflow stitch' joins it with others.\n");
}

void print_known(const Value& found) {
  if (!found.at("volume").is_null()) return print_volume(found);
  line("Format", found.at("format").text() +
                     (found.at("convention").is_null() ? "" : ", " + found.at("convention").text()));
  for (const Value::Entry& path : found.at("paths").map()) line("  " + path.key, path.value.text());
  line("Frames", joined(found.at("shape"), " x ") + ", " + found.at("type").text());
  line("Chunks", found.at("chunks").is_null() ? "none" : joined(found.at("chunks"), " x "));
  line("Compression",
       found.at("compression").list().empty() ? "none" : joined(found.at("compression"), ", then "));
  line("Projections", fmt::format("{} ({} when loaded)", found.at("projections").integer(),
                                  format_size(found.at("loaded_bytes").integer())));
  line("Darks", found.at("darks").to_yaml());
  line("Flats", found.at("flats").to_yaml());
  const Value& angles = found.at("angles");
  line("Angles", angles.is_null()
                     ? "not recorded"
                     : fmt::format("{:g} to {:g} degrees, read as {}", angles.at("min_degrees").real(),
                                   angles.at("max_degrees").real(), angles.at("unit").text()));
  const Value& used = found.at("acquisition");
  line("Pixel size", reading_text(found.at("pixel_size"), used.at("pixel_size_um")));
  line("Distance", reading_text(found.at("distance"), used.at("distance_m")));
  line("Energy", reading_text(found.at("energy"), used.at("energy_kev")));
  if (const Value& shifts = used.at("shifts"); !shifts.is_null()) {
    line("Shifts", fmt::format("{:.4g} to {:.4g} pixels sideways", shifts.at("min_pixels").real(),
                               shifts.at("max_pixels").real()));
  }
  if (const double travel = used.at("travel_rows").real(); travel > 0)
    line("Travel", fmt::format("{:.4g} rows along the axis", travel));
  if (const Value& fault = used.at("translation_fault"); !fault.is_null()) line("Translations", fault.text());
  if (!found.at("recorded").list().empty()) line("Also used", joined(found.at("recorded"), ", "));
  for (const Value& warning : found.at("warnings").list()) fmt::print("warning: {}\n", warning.text());
  if (found.at("loader_step").is_null()) return;
  fmt::print(
      "\nA loader step to paste. Fill in or check its angles; or give {{file: NAME}} for a list of "
      "them:\n\n{}",
      found.at("loader_step").text());
}

void print_unknown(const Value& found) {
  fmt::print("It is neither NXtomo nor DXchange. Its 3D datasets, the largest first:\n");
  for (const Value& array : found.at("datasets").list()) {
    fmt::print("  {}  {}, {}\n", array.at("path").text(), joined(array.at("shape"), " x "),
               array.at("type").text());
  }
  fmt::print(
      "\nA loader step to paste, which is a guess: check its angles. Without image keys it takes every "
      "frame\n"
      "for a projection, so add 'darks' and 'flats'.\n\n{}",
      found.at("loader_step").text());
}

}  // namespace

void inspect_command(const Invocation& invocation) {
  const Value found = engine::inspect(invocation.job.scan);
  if (invocation.json) return fmt::print("{}", to_json(found));
  found.at("interpreted").boolean() ? print_known(found) : print_unknown(found);
}

}  // namespace sinoflow::cli
