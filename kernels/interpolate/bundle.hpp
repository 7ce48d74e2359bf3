#pragma once

#include <cstddef>

namespace sinoflow {

/// A recurrence along a line cannot fill a vector, so lines are worked on side by side, in *bundles*.
inline constexpr std::size_t bundle_lines = 16;

/// The values of a bundle's lines at one place along them.
struct alignas(bundle_lines * sizeof(float)) BundleValue {
  float of_line[bundle_lines];
};

}  // namespace sinoflow
