#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "cli/reference/catalogue.hpp"
#include "cli/reference/command_guide.hpp"
#include "engine/job/built_in_pipelines.hpp"

namespace sinoflow {
namespace {

std::string offer(std::string_view word, std::string_view meaning = "") {
  return fmt::format("{}\t{}\n", word, meaning);
}

template <class Guide>
const Guide* guide_named(const std::vector<Guide>& guides, std::string_view name) {
  for (const Guide& guide : guides) {
    if (std::ranges::count(guide.names, name) > 0) return &guide;
  }
  return nullptr;
}

std::string offer_flags(const CommandGuide& command) {
  std::string text = offer("--help", "Print the help.");
  for (const ArgumentGuide& argument : command.arguments) {
    const std::string& name = argument.names.front();
    if (argument.is_flag() && !argument.help.empty() && name != "--help") text += offer(name, argument.help);
  }
  return text;
}

std::string offer_pipelines() {
  std::string text;
  for (const BuiltInPipeline& pipeline : built_in_pipelines())
    text += offer(pipeline.name, pipeline.purpose());
  return text;
}

std::string offer_methods() {
  std::set<std::string> names;
  for (const auto& [module, methods] : catalogue()) {
    for (const auto& [method, entry] : methods) names.insert(method);
  }
  std::string text;
  for (const std::string& name : names) text += offer(name);
  return text;
}

/// Goes by what help calls the value.
std::string complete_value(const CommandGuide& command, const ArgumentGuide& argument) {
  const std::string& kind = argument.value.empty() ? argument.names.front() : argument.value;
  if (kind.find('|') != std::string::npos) {
    std::string text = "none\n";
    std::istringstream choices(kind);
    for (std::string choice; std::getline(choices, choice, '|');) text += offer(choice);
    return text;
  }
  if (kind == "PIPELINE") return "files\n" + offer_pipelines();
  if (kind == "SIZE") return "none\n" + offer("least");
  if (kind == "NAME") {
    if (command.names.front() == "methods") return "none\n" + offer_methods();
    return command.names.front() == "pipelines" ? "none\n" + offer_pipelines() : "none\n";
  }
  if (kind.ends_with("DIR")) return "folders\n";
  return kind == "FILE" || argument.value.empty() ? "files\n" : "none\n";
}

/// The argument that takes the positional word of that index, if one does.
const ArgumentGuide* positional_at(const CommandGuide& command, std::size_t index) {
  for (const ArgumentGuide& argument : command.arguments) {
    if (argument.is_flag()) continue;
    if (index == 0 || argument.repeats) return &argument;
    --index;
  }
  return nullptr;
}

std::string complete_in_command(const CommandGuide& command, std::span<const std::string_view> typed,
                                std::string_view begun) {
  std::size_t positionals = 0;
  for (std::size_t index = 0; index < typed.size(); ++index) {
    if (!typed[index].starts_with('-')) {
      ++positionals;
    } else if (const ArgumentGuide* const flag = guide_named(command.arguments, typed[index])) {
      index += flag->words_taken;
      if (index >= typed.size()) return complete_value(command, *flag);
    }
  }
  if (!begun.starts_with('-')) {
    const ArgumentGuide* const positional = positional_at(command, positionals);
    return positional == nullptr ? "none\n" + offer_flags(command) : complete_value(command, *positional);
  }
  const std::size_t equals = begun.find('=');
  if (equals == std::string_view::npos) return "none\n" + offer_flags(command);
  const ArgumentGuide* const flag = guide_named(command.arguments, begun.substr(0, equals));
  return flag != nullptr && flag->words_taken > 0 ? complete_value(command, *flag) : "none\n";
}

}  // namespace

std::string completions(const ProgramGuide& guide, std::span<const std::string_view> typed,
                        std::string_view begun) {
  if (!typed.empty()) {
    const CommandGuide* const command = guide_named(guide.commands, typed.front());
    return command == nullptr ? "none\n" : complete_in_command(*command, typed.subspan(1), begun);
  }
  if (begun.starts_with('-')) return "none\n" + offer_flags(guide.program);
  std::string text = "none\n";
  for (const CommandGuide& command : guide.commands) text += offer(command.names.front(), command.summary);
  return text;
}

}  // namespace sinoflow
