#include "runtime/pipeline/yaml_lines.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

constexpr std::string_view blanks = " \t";

/// What web pages and word processors put in place of a space, or beside one.
constexpr std::array<std::string_view, 7> false_spaces{"\u00A0", "\u2002", "\u2003", "\u200B",
                                                       "\u202F", "\u3000", "\uFEFF"};

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(blanks), line.size()));
}

bool is_marker(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) && (line.size() == 3 || blanks.find(line[3]) != std::string_view::npos);
}

/// Without indentation and a document marker. Empty for a comment or a directive.
std::string_view content_of(std::string_view line) {
  if (line.starts_with('%')) return {};
  const std::string_view rest =
      unindented(is_marker(line, "---") || is_marker(line, "...") ? line.substr(3) : line);
  return rest.starts_with('#') ? std::string_view() : rest;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// One that stands where a plain space was meant: not in quotes or a comment, nor in the middle of a text.
std::optional<std::size_t> find_false_space(std::string_view line) {
  const std::string_view code = line.substr(0, line.find_first_of("#\"'"));
  for (const std::string_view space : false_spaces) {
    const std::size_t index = code.find(space);
    if (index == std::string_view::npos) continue;
    const bool opens_word = index == 0 || contains(" \t-:,", code.substr(index - 1, 1));
    if (opens_word || unindented(code.substr(index + space.size())).empty()) return index;
  }
  return std::nullopt;
}

bool leaves_quote_open(std::string_view line) {
  const std::size_t opening = std::min(line.find(": \""), line.find(": '"));
  if (opening == std::string_view::npos || opening > line.find('#')) return false;
  return !contains(line.substr(opening + 3), line.substr(opening + 2, 1));
}

}  // namespace

YamlLines::YamlLines(std::string_view text, std::string file_name) : file_name_(std::move(file_name)) {
  bool has_begun = false;
  std::optional<Location> end_mark;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const bool has_content = !content_of(line).empty();
    if (has_begun && !end_mark && (is_marker(line, "---") || is_marker(line, "...")))
      end_mark = Location{file_name_, number, 1};
    has_begun = has_begun || has_content;
    if (!end_mark) {
      // The parser stumbles over a tab even before a comment.
      lines_.push_back(has_content ? line : std::string_view());
    } else if (has_content) {
      throw Error(end_mark->prefix() + "'---' or '...' ends the YAML document here, but more follows",
                  "Remove this line to use what follows, or put a '#' in front of each later line.");
    }
  }
}

std::string YamlLines::document() const {
  std::string text;
  for (const std::string_view line : lines_) text.append(line) += '\n';
  // yaml-cpp misses a quote that is never closed if a line break ends the text.
  text.erase(text.find_last_not_of(" \t\n") + 1);
  return text;
}

bool YamlLines::is_bracketed() const {
  const auto first = std::find_if(lines_.begin(), lines_.end(), [](auto line) { return !line.empty(); });
  return first != lines_.end() && content_of(*first).find_first_of("[{") == 0;
}

void YamlLines::check_spacing() const {
  const bool tabs_are_harmless = is_bracketed();
  int number = 0;
  for (const std::string_view line : lines_) {
    ++number;
    const auto at = [&](std::size_t index) {
      return Location{file_name_, number, static_cast<int>(index) + 1}.prefix();
    };
    const std::size_t start = line.find_first_not_of("- ");
    if (!tabs_are_harmless && start != std::string_view::npos && line[start] == '\t') {
      throw Error(at(start) + "this line is indented with a tab", "YAML allows only spaces for that.");
    }
    if (const std::optional<std::size_t> index = find_false_space(line)) {
      throw Error(at(*index) + "this is a no-break space, or another that only looks plain",
                  "Text copied from a web page often has them. Type the spaces again.");
    }
  }
}

std::string YamlLines::hint_for(const Location& where) const {
  const auto index = static_cast<std::size_t>(where.line - 1);
  const std::string_view line = index < lines_.size() ? lines_[index] : std::string_view();
  if (contains(line, "${{") && line.find_first_of("[{") < line.find("${{")) {
    return "Inside { } or [ ], put a reference in quotes.";
  }
  // The parser notices this only at the next quote, or at the end of the file.
  if (const auto open = std::find_if(lines_.begin(), lines_.end(), leaves_quote_open); open != lines_.end()) {
    return "Close the quote that opens on line " + std::to_string(open - lines_.begin() + 1) + ".";
  }
  const auto any_starts_with = [&](std::string_view start) {
    return std::any_of(lines_.begin(), lines_.end(),
                       [&](auto any) { return unindented(any).starts_with(start); });
  };
  if (any_starts_with("```")) return "Remove the lines with ```, which belong to Markdown.";
  if (any_starts_with("//")) return "A comment starts with '#', not with '//'.";
  if (is_bracketed()) return "Check the brackets, quotes and commas here and just before.";
  return "Check that this line and the one before it line up with their neighbours, that a space follows "
         "each "
         "':' and '-', and that brackets and quotes are closed.";
}

}  // namespace sinoflow
