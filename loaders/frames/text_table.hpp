#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::loaders {

/// What parts the cells of a table that has this line: a tab, a semicolon, a comma, or else spaces.
char delimiter_of(std::string_view line);

/// Without their quotes. Between spaces, a unit in brackets stays with the word before it.
std::vector<std::string> cells_of(std::string_view line, char delimiter);

/// The runs of letters in a name, in lower case. A capital after a small letter starts one too.
std::vector<std::string> words_of(std::string_view name);

}  // namespace sinoflow::loaders
