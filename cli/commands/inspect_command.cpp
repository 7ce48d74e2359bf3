#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "engine/engine.hpp"
#include "runtime/core/json.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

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

void inspect_command(const Invocation& invocation) {
  const Value found = engine::inspect(invocation.job.scan);
  if (invocation.json) return fmt::print("{}", to_json(found));
  found.find("interpreted")->boolean() ? print_known(found) : print_unknown(found);
}

}  // namespace sinoflow
