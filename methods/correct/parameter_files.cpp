#include "methods/correct/parameter_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <system_error>

#include "runtime/core/bytes.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::methods {
namespace {

/// The short text file that `parameter` names, as UTF-8 with plain line ends.
std::string read_parameter_file(const std::string& parameter, const std::string& path,
                                const std::string& hint) {
  const auto refusal = [&](const std::string& cause) {
    return ParameterError(parameter,
                          fmt::format("is {}, which cannot be read: {}", Value(path).to_yaml(), cause), hint);
  };
  std::string bytes(64_KiB, '\0');
  errno = 0;
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.eof()) throw refusal(file.good() ? "it is too long" : std::generic_category().message(errno));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return decode_text(bytes, path);
}

constexpr const char* path_parameter = "metadata_path";
constexpr const char* distortion_file_form =
    "Name a text file with the lines 'xcenter : 1280.5', 'ycenter : 1080.5', 'factor0 : 1.0', "
    "'factor1 : -2.5e-06' and so on.";

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<double> finite_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const std::optional<double> number = number_from<double>(word);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// The last word, unless the one before looks like a part of it, as in "xcenter : 1 280.5".
std::optional<double> closing_number(const std::string& line) {
  const std::size_t separator = line.find_last_of(":=");
  const bool has_separator = separator != std::string::npos;
  const std::vector<std::string> words = words_of(has_separator ? line.substr(separator + 1) : line);
  if (words.empty()) return std::nullopt;
  const bool is_split = has_separator && words.size() > 1 &&
                        std::ranges::none_of(words[words.size() - 2],
                                             [](unsigned char letter) { return std::isalpha(letter) != 0; });
  return is_split ? std::nullopt : finite_number(words.back());
}

/// Discorpy's name for the number at `index`.
std::string label_at(std::size_t index) {
  return index == 0 ? "xcenter" : index == 1 ? "ycenter" : fmt::format("factor{}", index - 2);
}

/// Order alone gives the numbers their meaning. Discorpy's own labels show where a line is missing or out of
/// order.
std::optional<std::string> known_label(const std::string& line) {
  const std::vector<std::string> words = words_of(line.substr(0, line.find_first_of(":=")));
  const std::string label = words.empty() ? "" : lowered(words.front());
  constexpr std::string_view factor = "factor";
  const bool is_factor = label.starts_with(factor) && finite_number(label.substr(factor.size()));
  return is_factor || label == "xcenter" || label == "ycenter" ? std::optional(label) : std::nullopt;
}

}  // namespace

Value::Map read_distortion_file(const std::string& path) {
  const auto refusal = [&](const std::string& cause) {
    return ParameterError(path_parameter, fmt::format("is {}, {}", Value(path).to_yaml(), cause),
                          distortion_file_form);
  };
  std::istringstream lines(read_parameter_file(path_parameter, path, distortion_file_form));
  Value::List numbers;
  std::size_t line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    line = line.substr(0, line.find('#'));
    if (words_of(line).empty()) continue;
    const std::optional<double> number = closing_number(line);
    if (!number) throw refusal(fmt::format("whose line {} does not end with one plain number", line_number));
    const std::string expected = label_at(numbers.size());
    if (const std::string label = known_label(line).value_or(expected); label != expected) {
      throw refusal(fmt::format("whose line {} gives {} where {} is due", line_number, label, expected));
    }
    numbers.emplace_back(*number);
  }
  if (numbers.size() < 3) {
    throw refusal(fmt::format("which holds {}, but the centre and one factor make 3",
                              counted(numbers.size(), "number")));
  }
  return {{"xcenter", numbers[0]},
          {"ycenter", numbers[1]},
          {"list_fact", Value::List(numbers.begin() + 2, numbers.end())}};
}

Value::Map read_seam_file(const std::string& path) {
  constexpr const char* parameter = "path_to_stiched_params_file";
  constexpr const char* form =
      "Name a text file with lines such as 'seam_index 2560' and 'blending_width 20'.";
  std::istringstream lines(read_parameter_file(parameter, path, form));
  Value::Map values{{"seam_index", {}}, {"blending_width", {}}};
  std::size_t line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    std::istringstream words(line);
    std::string name;
    int number = 0;
    if (!(words >> name)) continue;
    if (std::string rest; !(words >> number) || words >> rest) {
      throw ParameterError(
          parameter, fmt::format("is {}, whose line {} is not a name and an integer", path, line_number),
          form);
    }
    for (Value::Entry& entry : values) {
      if (entry.key == name) entry.value = number;
    }
  }
  if (values.front().value.is_null() && values.back().value.is_null())
    throw ParameterError(parameter, fmt::format("is {}, which gives neither parameter", path), form);
  return values;
}

}  // namespace sinoflow::methods
