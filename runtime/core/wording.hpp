#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::inline runtime {

/// "a, b or c", with `conjunction` before the last item.
std::string listed(const std::vector<std::string>& items, std::string_view conjunction);

/// "1 block", "2 blocks".
std::string counted(std::size_t count, std::string_view noun);

/// The candidate that `word` may be a misspelling of, or nothing.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "Did you mean 'x'?" where a candidate is near `word`, and otherwise the list of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// Adds a warning unless the list has it already. Returns whether it is new.
inline bool add_once(std::vector<std::string>& warnings, const std::string& warning) {
  const bool is_new = std::ranges::find(warnings, warning) == warnings.end();
  if (is_new) warnings.push_back(warning);
  return is_new;
}

}  // namespace sinoflow::inline runtime
