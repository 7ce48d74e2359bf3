#include <fmt/format.h>

#include <sstream>

#include "cli/reference/command_guide.hpp"
#include "engine/job/built_in_pipelines.hpp"
#include "runtime/core/version.hpp"

namespace sinoflow {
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

std::string argument_term(const ArgumentGuide& argument) {
  if (!argument.is_flag())
    return fmt::format("\\fI{}\\fR{}", as_roff(argument.names.front()), argument.repeats ? "..." : "");
  if (argument.words_taken == 0) return in_bold(argument.names);
  return fmt::format("{} \\fI{}\\fR", in_bold(argument.names), as_roff(argument.value));
}

std::string synopsis(const CommandGuide& command) {
  std::string text = in_bold({"sinoflow " + command.names.front()});
  bool has_optional_flags = false;
  for (const ArgumentGuide& argument : command.arguments) {
    if (argument.is_required)
      text += " " + argument_term(argument);
    else if (!argument.is_flag())
      text += " [" + argument_term(argument) + "]";
    else
      has_optional_flags = true;
  }
  return text + (has_optional_flags ? " [\\fIFLAG\\fR...]" : "");
}

std::string argument_list(const CommandGuide& command) {
  std::string positionals;
  std::string flags;
  for (const ArgumentGuide& argument : command.arguments) {
    if (argument.help.empty()) continue;
    (argument.is_flag() ? flags : positionals) +=
        fmt::format(".TP\n{}\n{}\n", argument_term(argument), as_roff(argument.help));
  }
  return positionals + flags;
}

std::string command_section(const CommandGuide& command) {
  std::string text = fmt::format(".SS {}\n{}\n.PP\n{}\n{}.PP\n.EX\n", in_bold(command.names),
                                 synopsis(command), as_roff(command.summary), argument_list(command));
  std::istringstream lines(command.examples);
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

std::string man_page(const ProgramGuide& guide) {
  // No date, so that a build is reproducible; and no hyphenation, which would break flags.
  std::string text =
      fmt::format(".TH SINOFLOW 1 \"\" \"sinoflow {}\" \"User Commands\"\n.nh\n.ad l\n", version());
  text += fmt::format(".SH NAME\nsinoflow \\- {}\n.SH SYNOPSIS\n", as_roff(guide.program.summary));
  for (const CommandGuide& command : guide.commands) text += synopsis(command) + "\n.br\n";
  text += ".SH OPTIONS\n" + argument_list(guide.program) + ".SH COMMANDS\n";
  for (const CommandGuide& command : guide.commands) text += command_section(command);
  text += ".SH BUILT\\-IN PIPELINES\n";
  for (const BuiltInPipeline& pipeline : built_in_pipelines())
    text += fmt::format(".TP\n.B {}\n{}\n", as_roff(pipeline.name), as_roff(pipeline.purpose()));
  return text + closing_sections;
}

}  // namespace sinoflow
