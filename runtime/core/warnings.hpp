#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace sinoflow {

/// Adds a warning unless the list has it already. Returns whether it is new.
inline bool add_once(std::vector<std::string>& warnings, const std::string& warning) {
  const bool is_new = std::ranges::find(warnings, warning) == warnings.end();
  if (is_new) warnings.push_back(warning);
  return is_new;
}

}  // namespace sinoflow
