#pragma once

#include <cstddef>

namespace sinoflow {

/// The frequency of a bin, in cycles in `length`.
constexpr double signed_frequency(std::size_t bin, std::size_t length) {
  return static_cast<double>(bin) - static_cast<double>(bin < (length + 1) / 2 ? 0 : length);
}

}  // namespace sinoflow
