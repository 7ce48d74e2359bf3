#pragma once

#include <vector>

#include "kernels/borders/border.hpp"
#include "kernels/median/median_kernels.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline kernels {

/// The neighbours that a median is taken over, as offsets from its centre.
struct MedianWindow {
  /// Neighbours that follow each other in one line.
  struct Run {
    std::ptrdiff_t angle;
    std::ptrdiff_t row;
    std::ptrdiff_t first_column;
    std::size_t columns;
  };

  /// Some forms have kernels of their own.
  enum class Form : std::uint8_t { square_of_three, cube_of_three, cube_of_five, other };

  std::vector<Run> runs;
  Border border = Border::edge;

  static MedianWindow cube(std::size_t size, Border border);
  /// These two lie in the planes of fixed index on `axis`.
  static MedianWindow square(std::size_t size, int axis, Border border);
  static MedianWindow disc(std::size_t radius, int axis, Border border);

  Form form() const;
  std::size_t values() const;
  PerPattern<std::size_t> halo() const;
};

/// A median filter or a dezinger, for a device. The blocks say which types it reads and writes.
struct WindowSpec {
  Shape shape;
  MedianWindow window;
  Replacement replacement;
};

}  // namespace sinoflow::inline kernels
