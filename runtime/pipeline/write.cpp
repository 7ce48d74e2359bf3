#include "runtime/pipeline/write.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/references.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::inline runtime {
namespace {

using Use = Parameter::Use;

std::string heading(const MethodName& name) {
  return fmt::format("- method: {}\n  module_path: {}\n", name.method, name.module);
}

/// One line of `parameters` or `side_outputs`.
std::string entry_line(const std::string& key, const std::string& value) {
  return fmt::format("    {}: {}\n", Value(key).to_yaml(), value);
}

std::string parameters_block(const std::string& lines) {
  return lines.empty() ? "  parameters: {}\n" : "  parameters:\n" + lines;
}

std::string comment(const std::string& text, std::size_t indent) {
  constexpr std::size_t width = 100;
  const std::string start = std::string(indent, ' ') + "#";
  std::string lines;
  std::string line = start;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line != start && line.size() + 1 + word.size() > width) lines += std::exchange(line, start) + "\n";
    line += " " + word;
  }
  return lines + line + "\n";
}

std::string argument_to_yaml(const Argument& argument) {
  const Value& value = argument.value;
  if (argument.link && resembles_reference(value)) return value.text();
  return value.tag == nullptr ? value.to_yaml() : fmt::format("{} {}", value.tag, value.to_yaml());
}

std::string step_to_yaml(const Step& step) {
  const Declared declared(*step.entry);
  std::string lines;
  for (const Parameter& parameter : declared.parameters.all()) {
    if (const Argument* given = find_argument(step, parameter.name)) {
      lines += entry_line(parameter.name, argument_to_yaml(*given));
    } else if (parameter.use == Use::optional) {
      lines += entry_line(parameter.name, parameter.fallback.to_yaml());
    }
  }
  std::string text = heading(step.name) + parameters_block(lines);
  text += fmt::format("  id: {}\n", Value(step.id).to_yaml());
  if (!step.published.empty()) text += "  side_outputs:\n";
  for (const auto& [own_name, published_name] : step.published) {
    text += entry_line(own_name, Value(published_name).to_yaml());
  }
  if (can_be_saved(*step.entry)) text += fmt::format("  save_result: {}\n", step.saved_as.has_value());
  return text;
}

std::string parameter_template(const Parameter& parameter) {
  std::string facts = parameter.allowed();
  if (!parameter.unit.empty()) facts += "; unit: " + parameter.unit;
  if (parameter.takes_references) facts += "; or a reference";
  std::string value = parameter.fallback.to_yaml();
  if (parameter.use == Use::required) {
    if (parameter.choices.empty()) facts += "; for example " + value;
    value = "REQUIRED";
  }
  if (!parameter.example.is_null()) facts += "; for example " + parameter.example.to_yaml();
  if (parameter.usual_reference && parameter.takes_references) value = to_text(*parameter.usual_reference);
  return comment(fmt::format("{} ({})", parameter.help, facts), 4) + entry_line(parameter.name, value);
}

/// Under the names that the usual references of other methods expect, so that pasted steps fit together.
std::string side_outputs_template(const MethodEntry& entry) {
  if (entry.about.side_outputs.empty()) return {};
  const bool is_statistics = entry.about.side_outputs.front().name == "glob_stats";
  const std::string id = is_statistics ? "statistics" : entry.about.names.front().method;
  std::string text = fmt::format("  id: {}\n  side_outputs:\n", finds_centre(entry) ? "centering" : id);
  for (const SideOutput& output : entry.about.side_outputs) {
    text += entry_line(output.name, output.name == "cor" ? "centre_of_rotation" : output.name);
  }
  return text;
}

}  // namespace

std::string pipeline_to_yaml(const Pipeline& pipeline) {
  std::string loader_lines;
  for (const Value::Entry& entry : pipeline.loader.map())
    loader_lines += entry_line(entry.key, entry.value.to_yaml());
  std::string text = fmt::format("# Run by sinoflow {}\n", version());
  text += heading(loader_name()) + parameters_block(loader_lines);
  for (const Step& step : pipeline.steps) {
    if (!step.implicit) text += step_to_yaml(step);
  }
  return text;
}

std::string method_to_yaml(const MethodEntry& entry, const MethodName& name) {
  const Declared declared(entry);
  std::string lines;
  std::vector<std::string> without_effect;
  for (const Parameter& parameter : declared.parameters.all()) {
    if (parameter.use == Use::no_effect) {
      without_effect.push_back(parameter.name);
    } else if (parameter.use != Use::refused) {
      lines += parameter_template(parameter);
    }
  }
  std::string text = comment(entry.about.summary, 0) + heading(name) + parameters_block(lines);
  if (!without_effect.empty())
    text += comment("Accepted, without effect: " + listed(without_effect, "and") + ".", 4);
  return text + side_outputs_template(entry);
}

}  // namespace sinoflow::inline runtime
