#pragma once

#include <algorithm>
#include <cstddef>

namespace sinoflow::inline runtime {

/// How a volume's pixels are made of the detector's. Parameters and side outputs that say where something is
/// count the detector's own, so that they hold for any binning.
struct Binning {
  /// Each pixel is the mean of so many rows and as many columns.
  std::size_t factor = 1;
  /// The columns of the detector on either side, and its rows below, that fill no bin.
  std::size_t left = 0;
  std::size_t right = 0;
  std::size_t below = 0;

  double length(double on_detector) const { return on_detector / static_cast<double>(factor); }
  double detector_length(double binned) const { return binned * static_cast<double>(factor); }

  double column(double on_detector) const {
    return factor == 1 ? on_detector : length(on_detector - static_cast<double>(left) + 0.5) - 0.5;
  }
  double detector_column(double binned) const {
    return factor == 1 ? binned : detector_length(binned + 0.5) - 0.5 + static_cast<double>(left);
  }

  /// The middle one of those in a bin.
  std::size_t detector_row(std::size_t row) const { return row * factor + factor / 2; }
  std::size_t detector_rows(std::size_t rows) const { return rows * factor + below; }
  std::size_t detector_columns(std::size_t columns) const { return left + columns * factor + right; }

  /// Of a full turn: twice the distance from the axis to the left or the right edge.
  double overlap(double on_detector, bool is_right) const {
    const double binned = length(on_detector - 2 * static_cast<double>(is_right ? right : left));
    return on_detector < 0 ? binned : std::max(binned, 0.0);
  }
  double detector_overlap(double binned, bool is_right) const {
    return detector_length(binned) + 2 * static_cast<double>(is_right ? right : left);
  }

  /// Of a sinogram that is joined with its mirror image.
  Binning joined() const { return {factor, left + right, left + right, below}; }
};

}  // namespace sinoflow::inline runtime
