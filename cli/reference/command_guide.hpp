// The commands as plain data, from which the man page and the shells' completions follow.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow {

/// A flag, or a positional argument.
struct ArgumentGuide {
  /// With their dashes, the usual one first.
  std::vector<std::string> names;
  /// What help shows for its value: SIZE, auto|cpu|cuda.
  std::string value;
  /// Empty for a flag that help hides.
  std::string help;
  std::size_t words_taken = 0;
  bool is_required = false;
  bool repeats = false;

  bool is_flag() const { return names.front().starts_with('-'); }
};

struct CommandGuide {
  /// The usual one first.
  std::vector<std::string> names;
  std::string summary;
  /// A heading, then indented command lines.
  std::string examples;
  std::vector<ArgumentGuide> arguments;
};

struct ProgramGuide {
  CommandGuide program;
  std::vector<CommandGuide> commands;
};

/// sinoflow(1), in roff.
std::string man_page(const ProgramGuide& guide);

/// What may follow the words `typed` after the program's name, for the scripts in packaging/completions.
///
/// The first line says which paths may: files, folders or none. Each later one has a word, a tab and its
/// meaning. `begun` is the word at the cursor; the shell picks those that fit it.
std::string completions(const ProgramGuide& guide, std::span<const std::string_view> typed,
                        std::string_view begun);

}  // namespace sinoflow
