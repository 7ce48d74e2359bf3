#include "loaders/frames/text_table.hpp"

#include <algorithm>

#include "runtime/core/plain_text.hpp"

namespace sinoflow::loaders {

char delimiter_of(std::string_view line) {
  for (const char delimiter : {'\t', ';', ','}) {
    if (cells_of(line, delimiter).size() > 1) return delimiter;
  }
  return ' ';
}

std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const char next = at + 1 < line.size() ? line[at + 1] : delimiter;
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || letter != delimiter || (delimiter == ' ' && (next == '(' || next == '['))) {
      cells.back() += letter;
    } else if (delimiter != ' ' || (next != ' ' && !cells.back().empty())) {
      cells.emplace_back();
    }
  }
  return cells;
}

std::vector<std::string> words_of(std::string_view name) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  std::vector<std::string> words;
  char before = 0;
  for (const char letter : name) {
    const bool goes_on = is_capital(before) || (is_small(before) && is_small(letter));
    if (is_small(letter) || is_capital(letter))
      (goes_on ? words.back() : words.emplace_back()) += lowered({&letter, 1});
    before = letter;
  }
  return words;
}

}  // namespace sinoflow::loaders
