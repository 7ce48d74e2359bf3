#pragma once

#include "formats/hdf5/dataset.hpp"

namespace sinoflow {

/// Translates between (frame, row, column) and the axes of a dataset of frames. One of two axes is one frame.
struct StoredAxes {
  std::size_t rank = 3;
  /// The axis that varies slowest.
  Pattern order = Pattern::projection;

  std::size_t frame_axis() const { return order == Pattern::projection ? 0 : 1; }

  /// `absent` stands for the frame axis where there is none.
  template <class T>
  std::array<T, 3> from_stored(const std::vector<T>& stored, T absent) const {
    if (rank == 2) return {absent, stored[0], stored[1]};
    return {stored[frame_axis()], stored[1 - frame_axis()], stored[2]};
  }

  Shape shape_of(const hdf5::Extent& extent) const {
    const auto [frames, rows, columns] = from_stored<std::size_t>(extent, 1);
    return {frames, rows, columns};
  }

  hdf5::Extent to_stored(std::size_t frame, std::size_t row, std::size_t column) const {
    if (rank == 2) return {row, column};
    return order == Pattern::projection ? hdf5::Extent{frame, row, column} : hdf5::Extent{row, frame, column};
  }
};

}  // namespace sinoflow
