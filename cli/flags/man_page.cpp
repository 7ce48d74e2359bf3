#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <sstream>

#include "cli/flags/flags.hpp"
#include "engine/job/built_in_pipelines.hpp"
#include "runtime/core/version.hpp"

namespace sinoflow::cli {
namespace {

/// Text that roff prints as it is, so that a command can be copied from the page.
std::string as_roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string in_bold(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names)
    text += fmt::format("{}\\fB{}\\fR", text.empty() ? "" : ", ", as_roff(name));
  return text;
}

std::string argument_term(const CLI::Option& option) {
  if (option.get_positional())
    return fmt::format("\\fI{}\\fR{}", as_roff(option.get_name()),
                       option.get_expected_max() > 1 ? "..." : "");
  if (words_taken(option) == 0) return in_bold(names_of(option));
  return fmt::format("{} \\fI{}\\fR", in_bold(names_of(option)), as_roff(option.get_type_name()));
}

/// Only the program's own --help is told of.
std::vector<const CLI::Option*> arguments_of(const CLI::App& command) {
  return command.get_options([&](const CLI::Option* option) {
    return command.get_parent() == nullptr || option != command.get_help_ptr();
  });
}

std::string synopsis(const CLI::App& command) {
  std::string text = in_bold({"sinoflow " + command.get_name()});
  bool has_optional_flags = false;
  for (const CLI::Option* option : arguments_of(command)) {
    if (option->get_required())
      text += " " + argument_term(*option);
    else if (option->get_positional())
      text += " [" + argument_term(*option) + "]";
    else
      has_optional_flags = true;
  }
  return text + (has_optional_flags ? " [\\fIFLAG\\fR...]" : "");
}

std::string argument_list(const CLI::App& command) {
  std::string positionals;
  std::string flags;
  for (const CLI::Option* option : arguments_of(command)) {
    if (!is_listed(*option)) continue;
    (option->get_positional() ? positionals : flags) +=
        fmt::format(".TP\n{}\n{}\n", argument_term(*option), as_roff(option->get_description()));
  }
  return positionals + flags;
}

std::string command_section(const CLI::App& command) {
  std::vector<std::string> names = command.get_aliases();
  names.insert(names.begin(), command.get_name());
  std::string text = fmt::format(".SS {}\n{}\n.PP\n{}\n{}.PP\n.EX\n", in_bold(names), synopsis(command),
                                 as_roff(command.get_description()), argument_list(command));
  std::istringstream lines(command.get_footer());
  for (std::string line; std::getline(lines, line);) text += as_roff(line) + "\n";
  return text + ".EE\n";
}

constexpr const char* closing_sections = R"(.SH EXIT STATUS
0 for success, 1 for a refusal or a failure, 2 for a usage error and 70 for a bug in sinoflow.
.SH FILES
These are under the prefix of the installation, such as \fI/usr\fR.
.TP
.I share/doc/sinoflow/README.md
The first page of the manual.
.TP
.I share/sinoflow/pipelines
Copies of the built\-in pipelines.
.TP
.I share/sinoflow/pipeline.schema.json
A JSON Schema of pipeline files, for editors.
.TP
.I lib/sinoflow/sinoflow\-mpi.so
The module that \fBrun\fR loads as one of several MPI ranks.
.SH SEE ALSO
.BR mpirun (1),
.BR sbatch (1)
)";

}  // namespace

std::string man_page(const CLI::App& program) {
  // No date, so that a build is reproducible; and no hyphenation, which would break flags.
  std::string text =
      fmt::format(".TH SINOFLOW 1 \"\" \"sinoflow {}\" \"User Commands\"\n.nh\n.ad l\n", version());
  text += fmt::format(".SH NAME\nsinoflow \\- {}\n.SH SYNOPSIS\n", as_roff(program.get_description()));
  for (const CLI::App* command : program.get_subcommands({})) text += synopsis(*command) + "\n.br\n";
  text += ".SH OPTIONS\n" + argument_list(program) + ".SH COMMANDS\n";
  for (const CLI::App* command : program.get_subcommands({})) text += command_section(*command);
  text += ".SH BUILT\\-IN PIPELINES\n";
  for (const engine::BuiltInPipeline& pipeline : engine::built_in_pipelines())
    text += fmt::format(".TP\n.B {}\n{}\n", as_roff(pipeline.name), as_roff(pipeline.purpose()));
  return text + closing_sections;
}

}  // namespace sinoflow::cli
