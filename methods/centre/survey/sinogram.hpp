#pragma once

#include <span>
#include <vector>

#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// Weights on a few lines of a sinogram, whose sum stands for the view at an angle that was not taken.
struct Blend {
  /// The straight line in the angle through the lines from `first` on.
  static Blend of_lines(std::span<const double> phases, std::size_t first, std::size_t count, double phase);
  /// The same through the `count` that are nearest.
  static Blend around(std::span<const double> phases, std::size_t count, double phase);

  std::size_t first = 0;
  std::vector<float> weights;
};

/// One band's lines, in the order of their angles.
struct Sinogram {
  std::size_t columns = 0;
  std::vector<float> values;

  std::size_t lines() const { return values.size() / columns; }
  std::span<const float> line(std::size_t index) const { return {&values[index * columns], columns}; }
  std::span<float> line(std::size_t index) { return {&values[index * columns], columns}; }

  std::vector<float> blended(const Blend& blend) const;
  /// Each column's mean.
  std::vector<double> profile() const;
  void subtract(std::span<const double> profile);

  /// The columns between any shadows that stand still at the sides, as those of a slit do.
  Range clear_columns() const;
  void crop(Range kept);

  /// Takes out what stands still and is narrow. A wire on the axis goes too, which does the search no harm.
  void remove_stripes();
  /// The median of three views in the first and the last column, where `Bands` leaves zingers.
  void clean_ends();
  /// Moves a line by `distance` towards lower columns.
  void move_back(std::size_t index, double distance);

  /// Column x of the result lies at 2 x + 1/2.
  Sinogram halved() const;
  /// The smoothed gradient along each line. The level of the air and the drift of the beam are not in it.
  Sinogram edges() const;
};

}  // namespace sinoflow::methods
