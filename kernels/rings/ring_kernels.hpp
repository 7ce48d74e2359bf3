#pragma once

#include "kernels/borders/border.hpp"
#include "kernels/interpolate/line_pack.hpp"

namespace sinoflow::inline kernels {

/// Windows are `2 * half + 1` long.
struct RingKernels {
  /// `count` values less their running median, or 0 where that is larger in size than `limit`. `values` has
  /// `half` more at either end, and none is NaN. `window` has room for `2 * half + 2` values.
  void (*subtract_median)(const PackedValues* values, std::size_t count, std::size_t half, float limit,
                          PackedValues* differences, PackedValues* window);
  /// The running mean of extended lines, or 0 where a value other than the first is 0 itself.
  void (*mean_where_present)(const PackedValues* values, std::size_t count, std::size_t half,
                             Extension extension, PackedValues* means);
};

}  // namespace sinoflow::inline kernels
