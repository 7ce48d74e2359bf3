// The methods that remove stripes by sorting, for a device.
#pragma once

#include <algorithm>

#include "kernels/stripes/detection.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// A median's window in a sorted sinogram. With two dimensions, it covers as many ranks as columns.
struct RankWindow {
  std::size_t size = 1;
  int dimensions = 1;
};

/// What becomes of the columns whose brightness stands out.
enum class WideStripes : std::uint8_t { not_sought, take_medians, are_interpolated };

/// The steps of remove_all_stripe, in their order. The other methods leave some out.
struct DetectedStripesSpec {
  Shape shape;
  double snr = 3;
  /// The number of neighbours that a column is compared with.
  std::size_t wide_size = 1;
  ZeroDivisor zero_divisor = ZeroDivisor::gives_one;

  bool fills_dead_columns = false;
  /// Without it, the steps below are left out.
  bool sorts = true;
  /// The share of a sorted column, half at either end, that its brightness leaves out.
  double drop_ratio = 0.1;
  bool normalize = true;
  WideStripes wide = WideStripes::take_medians;
  /// A size of 1 changes nothing.
  RankWindow narrow;
  /// NaN becomes 0, and infinity the largest number.
  bool ends_finite = false;

  Range ranks_for_gain() const {
    const double share = std::clamp(drop_ratio, 0.0, 0.8) / 2;
    const auto dropped = static_cast<std::size_t>(share * static_cast<double>(shape.angles));
    return {dropped, shape.angles - dropped};
  }
};

}  // namespace sinoflow::methods
