#include "runtime/host/small_files.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

std::string read_small_file(const std::filesystem::path& file) {
  // The report and the resume state of thousands of ranks stay far below it.
  constexpr Bytes largest = 16_MiB;
  std::error_code error;
  if (const Bytes size = std::filesystem::file_size(file, error); error || size > largest) return {};
  std::ostringstream contents;
  contents << std::ifstream(file).rdbuf();
  return std::move(contents).str();
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> keyed_number(std::string_view text, std::string_view key) {
  for (const std::string_view line : split_at(text, '\n')) {
    if (!line.starts_with(key) || line.find_first_of(": ") != key.size()) continue;
    const std::optional<std::uint64_t> number = leading_number(line.substr(key.size() + 1));
    return number && line.ends_with(" kB") ? *number * 1024 : number;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> number_in_environment(const std::string& variable) {
  const char* const text = std::getenv(variable.c_str());
  return text == nullptr ? std::nullopt : leading_number(text);
}

}  // namespace sinoflow::inline runtime
