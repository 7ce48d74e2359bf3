#pragma once

#include <cstddef>

namespace sinoflow::inline kernels {

/// A recurrence along a line cannot fill a vector, so lines are worked on side by side, in *packs*.
inline constexpr std::size_t pack_lines = 16;

/// The values of a pack's lines at one place along them.
struct alignas(pack_lines * sizeof(float)) PackedValues {
  float of_line[pack_lines];
};

}  // namespace sinoflow::inline kernels
