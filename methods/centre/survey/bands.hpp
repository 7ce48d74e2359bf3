#pragma once

#include <span>
#include <vector>

#include "runtime/core/acquisition.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// Sinograms of a few views, each the mean of a band of rows. The bands lie across the axis at right angles,
/// so that the sample stays within them as it turns.
class Bands {
 public:
  struct Layout {
    /// Of the data that are read: the chosen views, and all rows and columns.
    Shape shape;
    /// The row in which each band crosses the axis, ascending.
    std::vector<std::size_t> rows;
    /// The rows this far from a band's middle no longer count.
    std::size_t reach = 1;
    RotationAxis axis;
    /// Columns of the detector in one of a band.
    std::size_t bin = 1;
    bool has_slopes = false;
    /// Where it is not empty, each band has a tilt of its own in place of the axis's.
    std::vector<double> tilts;

    std::size_t columns() const { return shape.columns / bin; }
    std::size_t floats() const { return (has_slopes ? 2 : 1) * rows.size() * shape.angles * columns(); }
  };

  /// `memory` holds `layout.floats()`.
  Bands(Layout layout, std::span<float> memory);

  const Layout& layout() const { return layout_; }
  /// The detector's rows that count, ascending.
  std::vector<std::size_t> rows_to_read() const;

  /// What one detector row adds to one band, for each of its columns.
  struct Share {
    std::size_t band;
    std::vector<float> of_value;
    std::vector<float> of_slope;
  };
  std::vector<Share> shares_of(std::size_t row) const;
  /// Adds a row of one view, which it overwrites. For one view, the rows come in order and on one thread.
  void add(std::span<const Share> shares, std::size_t view, std::span<float> line) const;

  std::span<float> values(std::size_t band, std::size_t view) const { return line_at(band, view); }
  /// How the values grow from one row to the next.
  std::span<float> slopes(std::size_t band, std::size_t view) const {
    return line_at(layout_.rows.size() + band, view);
  }

  /// From a column of a band to one of the detector, and back.
  double to_detector(double column) const { return (column + 0.5) * static_cast<double>(layout_.bin) - 0.5; }
  double from_detector(double column) const {
    return (column + 0.5) / static_cast<double>(layout_.bin) - 0.5;
  }

 private:
  std::span<float> line_at(std::size_t plane, std::size_t view) const {
    return memory_.subspan((plane * layout_.shape.angles + view) * layout_.columns(), layout_.columns());
  }
  double middle_row(std::size_t band, std::size_t column) const;
  Range rows_of(std::size_t band) const;

  Layout layout_;
  std::span<float> memory_;
};

}  // namespace sinoflow::methods
