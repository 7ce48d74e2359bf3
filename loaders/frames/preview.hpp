#pragma once

#include <string_view>

#include "loaders/frames/options.hpp"

namespace sinoflow {

/// The indices that `axis` keeps of `length` things called `noun`. There is at least one.
Range resolve(const AxisPreview& axis, std::size_t length, std::string_view noun,
              std::vector<std::string>& warnings);

}  // namespace sinoflow
