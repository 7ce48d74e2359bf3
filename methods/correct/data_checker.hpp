#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/device/value_counts.hpp"

namespace sinoflow::methods {

struct CheckSpec {
  std::size_t values = 0;
  /// Otherwise it only looks.
  bool repairs = false;
  bool watches_zeros = false;
  bool is_verbose = true;
  std::optional<std::string> name;

  std::vector<std::string> warnings(ValueCounts value_counts) const;
};

}  // namespace sinoflow::methods
