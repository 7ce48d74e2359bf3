#include "runtime/device/value_counts.hpp"

#include <fmt/format.h>

namespace sinoflow::inline runtime {

std::vector<std::string> ValueCounts::warnings(std::size_t values) const {
  std::vector<std::string> lines;
  if (non_finite > 0)
    lines.push_back(
        fmt::format("{} of its values came out as NaN or infinity, and were set to 0", non_finite));
  if (zeros > 0 && 2 * zeros >= values)
    lines.push_back(
        fmt::format("{}% of its values are zeros; check the input and the parameters", 100 * zeros / values));
  return lines;
}

}  // namespace sinoflow::inline runtime
