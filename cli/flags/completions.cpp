#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <set>

#include "cli/flags/flags.hpp"
#include "cli/reference/catalogue.hpp"
#include "engine/job/built_in_pipelines.hpp"

namespace sinoflow::cli {
namespace {

std::string offer(std::string_view word, std::string_view meaning = "") {
  return fmt::format("{}\t{}\n", word, meaning);
}

std::string offer_flags(const CLI::App& command) {
  std::string text = offer("--help", "Print the help.");
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_positional() && is_listed(*option) && option != command.get_help_ptr())
      text += offer(names_of(*option).front(), option->get_description());
  }
  return text;
}

std::string offer_pipelines() {
  std::string text;
  for (const engine::BuiltInPipeline& pipeline : engine::built_in_pipelines())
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
std::string complete_value(const CLI::App& command, const CLI::Option& option) {
  const std::string value = option.get_type_name();
  const std::string kind = value.empty() ? names_of(option).front() : value;
  if (kind.find('|') != std::string::npos) {
    std::string text = "none\n";
    for (const std::string& choice : CLI::detail::split(kind, '|')) text += offer(choice);
    return text;
  }
  if (kind == "PIPELINE") return "files\n" + offer_pipelines();
  if (kind == "SIZE") return "none\n" + offer("least");
  if (kind == "NAME") {
    if (command.get_name() == "methods") return "none\n" + offer_methods();
    return command.get_name() == "pipelines" ? "none\n" + offer_pipelines() : "none\n";
  }
  if (kind.ends_with("DIR")) return "folders\n";
  return kind == "FILE" || value.empty() ? "files\n" : "none\n";
}

/// The argument that takes the positional word of that index, if one does.
const CLI::Option* positional_at(const CLI::App& command, std::size_t index) {
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_positional()) continue;
    if (index == 0 || option->get_expected_max() > 1) return option;
    --index;
  }
  return nullptr;
}

std::string complete_in_command(const CLI::App& command, std::span<const std::string_view> typed,
                                std::string_view begun) {
  std::size_t positionals = 0;
  for (std::size_t index = 0; index < typed.size(); ++index) {
    if (!typed[index].starts_with('-')) {
      ++positionals;
    } else if (const CLI::Option* const flag = command.get_option_no_throw(std::string(typed[index]))) {
      index += words_taken(*flag);
      if (index >= typed.size()) return complete_value(command, *flag);
    }
  }
  if (!begun.starts_with('-')) {
    const CLI::Option* const positional = positional_at(command, positionals);
    return positional == nullptr ? "none\n" + offer_flags(command) : complete_value(command, *positional);
  }
  const std::size_t equals = begun.find('=');
  if (equals == std::string_view::npos) return "none\n" + offer_flags(command);
  const CLI::Option* const flag = command.get_option_no_throw(std::string(begun.substr(0, equals)));
  return flag != nullptr && words_taken(*flag) > 0 ? complete_value(command, *flag) : "none\n";
}

}  // namespace

std::string completions(const CLI::App& program, std::span<const std::string_view> typed,
                        std::string_view begun) {
  if (!typed.empty()) {
    for (const CLI::App* command : program.get_subcommands({})) {
      if (command->check_name(std::string(typed.front())))
        return complete_in_command(*command, typed.subspan(1), begun);
    }
    return "none\n";
  }
  if (begun.starts_with('-')) return "none\n" + offer_flags(program);
  std::string text = "none\n";
  for (const CLI::App* command : program.get_subcommands({}))
    text += offer(command->get_name(), command->get_description());
  return text;
}

}  // namespace sinoflow::cli
