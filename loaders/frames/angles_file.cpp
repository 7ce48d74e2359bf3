#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "formats/images/image_formats.hpp"
#include "formats/storage/input_file.hpp"
#include "formats/storage/inputs.hpp"
#include "loaders/frames/angles.hpp"
#include "loaders/frames/text_table.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

constexpr Bytes largest_file = 8_MiB;
constexpr std::size_t most_listed_angles = std::size_t{1} << 20U;
const char* const form = "Write one number of degrees on each line, such as 12.5.";
const char* const form_or_table =
    "Write one number of degrees on each line, such as 12.5. In a table, head their column 'angle', or give "
    "its "
    "number as 'column' in 'rotation_angles'.";

std::string text_of(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::error_code failure;
  const Bytes size = std::filesystem::file_size(path, failure);
  if (failure) throw Error(fmt::format("cannot read the angles from {}: {}", name, failure.message()));
  if (size > largest_file) {
    throw Error(fmt::format("{} has {} bytes, but a list of angles may have {} MiB", name, size,
                            largest_file / 1_MiB),
                form);
  }
  std::string bytes(size, '\0');
  InputFile(path).read(0, std::as_writable_bytes(std::span(bytes)));
  note_input(path);
  return decode_text(bytes, name);
}

/// Without spaces of any kind, quotes, and the separators that a spreadsheet writes for empty cells.
std::string_view trimmed(std::string_view text) {
  constexpr auto padding = std::to_array<std::string_view>(
      {" ", "\t", "\f", "\"", "'", ";", "\u00A0", "\u202F", "\u200B", "\uFEFF"});
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view pad : padding) {
      if (text.starts_with(pad)) text.remove_prefix(pad.size());
      if (text.ends_with(pad)) text.remove_suffix(pad.size());
    }
    if (text.ends_with(',')) text.remove_suffix(1);  // One at the start may be a decimal comma.
  }
  return text;
}

/// A line such as `#N/A` stands for an angle. As a comment it would shift all later angles by one frame.
std::string_view without_comment(std::string_view line) {
  const bool is_failed_formula =
      line == "#N/A" || (line.starts_with('#') && line.ends_with('!') && line.find(' ') == line.npos);
  return is_failed_formula ? line : trimmed(line.substr(0, line.find('#')));
}

/// A heading such as "Angle (deg)". Any other might say something that changes what the numbers mean.
bool read_heading(std::string_view line, std::string& units) {
  const std::string heading = lowered(line);
  std::string named = units;
  for (std::string_view left = heading; !left.empty();) {
    const std::string_view word = left.substr(0, left.find_first_of(" _()[]/:"));
    left.remove_prefix(std::min(word.size() + 1, left.size()));
    if (degrees_in(word)) {
      named = word;
    } else if (!word.empty() && word != "angle" && word != "angles" && word != "theta" &&
               word != "rotation" && word != "in") {
      return false;
    }
  }
  units = named;
  return true;
}

void read_line(std::string_view line, std::size_t number, RecordedAngles& angles) {
  const auto refuse = [&](const char* cause, const char* hint) {
    constexpr std::size_t shown = 40;
    throw Error(fmt::format("{}:{}: '{}{}' {}", angles.source, number, line.substr(0, shown),
                            line.size() > shown ? "..." : "", cause),
                hint);
  };
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  const bool negative = line.starts_with(typeset_minus) || line.starts_with('-');
  const std::string_view digits = line.substr(line.starts_with(typeset_minus)     ? typeset_minus.size()
                                              : negative || line.starts_with('+') ? 1
                                                                                  : 0);
  double value = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (fault != std::errc() || digits.starts_with('-')) {
    refuse("is not a number", "Write one number of degrees on each line, and start any other line with '#'.");
  }
  if (!std::isfinite(value)) refuse("is not finite", form);
  const std::string_view rest = trimmed(digits.substr(end - digits.data()));
  if (degrees_in(rest) == 1 && degrees_in(angles.units).value_or(1) == 1) {
    angles.units = "degrees";
  } else if (rest.starts_with(',')) {
    refuse("has a decimal comma, or several columns", form_or_table);
  } else if (!rest.empty()) {
    refuse("holds more than one number of degrees", form_or_table);
  }
  if (angles.values.size() == most_listed_angles) refuse("is past the limit of 1048576 angles", form);
  angles.values.push_back(negative ? -value : value);
}

struct NumberedLine {
  std::string_view text;
  std::size_t number;
};

bool has_number(const std::vector<std::string>& cells) {
  return std::ranges::any_of(cells, [](std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return number_from<double>(trimmed(cell)).has_value();
  });
}

bool heads_angles(const std::string& heading) {
  constexpr std::array names{"angle", "angles", "theta", "omega", "phi", "rotation", "rot", "srot"};
  constexpr std::array others{"speed", "velocity", "step", "index", "error"};
  const std::vector<std::string> words = words_of(heading);
  return std::ranges::find_first_of(words, names) != words.end() &&
         std::ranges::find_first_of(words, others) == words.end();
}

bool heads_files(const std::string& heading) {
  const std::string words = fmt::to_string(fmt::join(words_of(heading), ""));
  return words == "file" || words == "filename" || words == "image" || words == "imagename" ||
         words == "name";
}

/// A spreadsheet may have a title, or its `sep=`, above the headings.
std::span<const NumberedLine> without_titles(std::span<const NumberedLine> lines) {
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const char delimiter = delimiter_of(lines[index].text);
    const std::vector<std::string> cells = cells_of(lines[index].text, delimiter);
    if (has_number({cells.front()}) || (delimiter != ' ' && has_number(cells))) break;
    const auto is_filled = [](const std::string& cell) { return !trimmed(cell).empty(); };
    if (delimiter != ' ' && std::ranges::count_if(cells, is_filled) > 1 &&
        std::ranges::any_of(cells, heads_angles))
      return lines.subspan(index);
  }
  return lines;
}

class AngleTable {
 public:
  /// Nothing for a plain list. `lines` are not blank.
  static std::optional<AngleTable> of(std::span<const NumberedLine> lines, bool is_certain) {
    lines = without_titles(lines);
    std::string_view heading;
    for (; !lines.empty() && without_comment(trimmed(lines.front().text)).empty(); lines = lines.subspan(1))
      heading = lines.front().text.substr(lines.front().text.find('#') + 1);
    if (lines.empty()) return std::nullopt;
    const bool has_own_heading = !has_number(cells_of(lines.front().text, delimiter_of(lines.front().text)));
    if (has_own_heading) heading = lines.front().text;
    AngleTable table;
    table.rows_ = lines.subspan(has_own_heading ? 1 : 0);
    if (table.rows_.empty()) return std::nullopt;
    const std::string_view first_row = table.rows_.front().text;
    table.delimiter_ = delimiter_of(has_own_heading ? heading : first_row);
    table.headings_ = cells_of(heading, table.delimiter_);
    for (std::string& cell : table.headings_) cell = trimmed(cell);
    std::string ignored;
    const bool is_table = table.headings_.size() > 1 && !read_heading(trimmed(heading), ignored) &&
                          table.headings_.size() == cells_of(first_row, table.delimiter_).size() &&
                          (has_own_heading || std::ranges::any_of(table.headings_, heads_angles));
    if (!is_table) table.headings_.resize(has_own_heading ? table.headings_.size() : 0);
    return is_table || is_certain ? std::optional(table) : std::nullopt;
  }

  void read(const Value& chosen, RecordedAngles& angles) const {
    const std::size_t column = column_for(chosen, angles.source);
    const std::size_t width = cells_of(rows_.front().text, delimiter_).size();
    for (const std::string& word : words_of(column < headings_.size() ? headings_[column] : "")) {
      if (degrees_in(word)) angles.units = word;
    }
    const auto heads_names = std::ranges::find_if(headings_, heads_files);
    const std::size_t names = heads_names == headings_.end() ? width : heads_names - headings_.begin();
    for (const auto& [line, number] : rows_) {
      if (without_comment(trimmed(line)).empty()) continue;
      std::vector<std::string> cells = cells_of(line, delimiter_);
      if (cells.size() != width || column >= width) {
        throw Error(fmt::format("{}:{}: it has {}, but the first row has {} and the angles are in column {}",
                                angles.source, number, counted(cells.size(), "cell"), width, column + 1),
                    "Give each row the same columns, and write decimals with a point.");
      }
      // A row of units may follow the headings.
      if (angles.values.empty() && !has_number(cells) && read_heading(trimmed(cells[column]), angles.units))
        continue;
      std::ranges::replace(cells[column], ',', '.');
      read_line(trimmed(cells[column]), number, angles);
      auto file = std::ranges::find_if(
          cells, [](const std::string& cell) { return has_image_ending(trimmed(cell)); });
      if (file == cells.end() && names < width && !has_number({cells[names]}))
        file = cells.begin() + static_cast<std::ptrdiff_t>(names);
      if (file != cells.end())
        angles.files.emplace_back(trimmed(file->substr(file->find_last_of("/\\") + 1)));
    }
    if (angles.files.size() != angles.values.size()) angles.files.clear();
  }

 private:
  std::size_t column_for(const Value& chosen, const std::string& source) const {
    if (chosen.is_number()) return chosen.integer() - 1;
    const auto fits = [&](const std::string& heading) {
      return chosen.is_null() ? heads_angles(heading) : lowered(heading) == lowered(chosen.text());
    };
    if (std::ranges::count_if(headings_, fits) == 1)
      return std::ranges::find_if(headings_, fits) - headings_.begin();
    throw Error(fmt::format("{} is a table, and not just one of its headings {}: they are '{}'", source,
                            chosen.is_null() ? "names the angles" : "is '" + chosen.text() + "'",
                            fmt::join(headings_, "', '")),
                "Give the heading, or its number from 1, as 'column' in 'rotation_angles'.");
  }

  std::vector<std::string> headings_;
  std::span<const NumberedLine> rows_;
  char delimiter_ = ',';
};

void read_list(std::span<const NumberedLine> lines, RecordedAngles& angles) {
  for (const auto& [whole, number] : lines) {
    const std::string_view line = without_comment(trimmed(whole));
    // As numpy writes a heading.
    if (angles.values.empty() && trimmed(whole).starts_with('#'))
      read_heading(trimmed(whole).substr(1), angles.units);
    if (!line.empty() && !(angles.values.empty() && read_heading(line, angles.units)))
      read_line(line, number, angles);
  }
}

}  // namespace

RecordedAngles angles_from_text(std::string_view text, const std::string& source, const Value& column) {
  RecordedAngles angles{.source = source};
  std::vector<NumberedLine> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!trimmed(line).empty()) lines.push_back({line, number});
  }
  if (const std::optional<AngleTable> table = AngleTable::of(lines, !column.is_null())) {
    table->read(column, angles);
  } else {
    read_list(lines, angles);
  }
  if (angles.values.empty()) throw Error(angles.source + " holds no angles", form);
  return angles;
}

RecordedAngles read_angles_file(const std::filesystem::path& path, const Value& column) {
  return angles_from_text(text_of(path), path.string(), column);
}

}  // namespace sinoflow::loaders
