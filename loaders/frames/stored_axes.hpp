#pragma once

#include <array>
#include <optional>

#include "formats/arrays/chunks.hpp"

namespace sinoflow::loaders {

/// Translates between (frame, row, column) and the axes of an array of frames. One of two axes is one frame.
struct StoredAxes {
  std::size_t rank = 3;
  /// The axis that varies slowest.
  Pattern order = Pattern::projection;

  std::size_t frame_axis() const { return order == Pattern::projection ? 0 : 1; }

  /// `absent` stands for the frame axis where there is none.
  template <class T>
  std::array<T, 3> from_stored(const std::vector<T>& stored, const T& absent) const {
    if (rank == 2) return {absent, stored[0], stored[1]};
    return {stored[frame_axis()], stored[1 - frame_axis()], stored[2]};
  }

  Shape shape_of(const Extent& extent) const {
    const auto [frames, rows, columns] = from_stored<std::size_t>(extent, 1);
    return {frames, rows, columns};
  }

  Extent to_stored(std::size_t frame, std::size_t row, std::size_t column) const {
    if (rank == 2) return {row, column};
    return order == Pattern::projection ? Extent{frame, row, column} : Extent{row, frame, column};
  }
};

/// Refuses an array that cannot hold frames. `attribute` is its `axes`.
StoredAxes frame_axes(const std::string& name, const Extent& extent,
                      const std::optional<std::string>& attribute);

}  // namespace sinoflow::loaders
