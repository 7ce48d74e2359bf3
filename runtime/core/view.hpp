#pragma once

#include <cassert>
#include <concepts>

#include "runtime/core/geometry.hpp"

namespace sinoflow::inline runtime {

/// Typed access to a box of whole lines, by their indices in the volume.
template <class T>
struct View {
  T* data = nullptr;
  Range angles;
  Range rows;
  std::size_t columns = 0;
  /// In values. One of the two is `columns`: the lines of a slice follow each other without a gap.
  std::size_t angle_stride = 0;
  std::size_t row_stride = 0;

  constexpr T* line(std::size_t angle, std::size_t row) const {
    assert(angles.contains(angle) && rows.contains(row));
    return data + (angle - angles.begin) * angle_stride + (row - rows.begin) * row_stride;
  }

  template <std::same_as<const T> Constant>
  operator View<Constant>() const {
    return {data, angles, rows, columns, angle_stride, row_stride};
  }
};

}  // namespace sinoflow::inline runtime
