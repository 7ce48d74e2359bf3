#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "formats/storage/input_file.hpp"
#include "formats/storage/inputs.hpp"
#include "loaders/frames/angles.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::loaders {
namespace {

constexpr Bytes largest_file = 8_MiB;
constexpr std::size_t most_listed_angles = std::size_t{1} << 20U;
const char* const form = "Write one number of degrees on each line, such as 12.5.";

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
    refuse("has a decimal comma, or several columns", form);
  } else if (!rest.empty()) {
    refuse("holds more than one number of degrees", form);
  }
  if (angles.values.size() == most_listed_angles) refuse("is past the limit of 1048576 angles", form);
  angles.values.push_back(negative ? -value : value);
}

}  // namespace

RecordedAngles read_angles_file(const std::filesystem::path& path) {
  RecordedAngles angles{.source = path.string()};
  const std::string text = text_of(path);
  std::string_view left = text;
  for (std::size_t number = 1; !left.empty(); ++number) {
    const std::string_view whole = left.substr(0, left.find('\n'));
    left.remove_prefix(std::min(whole.size() + 1, left.size()));
    const std::string_view line = without_comment(trimmed(whole));
    // As numpy writes a heading.
    if (angles.values.empty() && trimmed(whole).starts_with('#'))
      read_heading(trimmed(whole).substr(1), angles.units);
    if (!line.empty() && !(angles.values.empty() && read_heading(line, angles.units)))
      read_line(line, number, angles);
  }
  if (angles.values.empty()) throw Error(angles.source + " holds no angles", form);
  return angles;
}

}  // namespace sinoflow::loaders
