#pragma once

#include <array>

#include "engine/job/thumbnail_plan.hpp"
#include "runtime/core/block.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::engine {

/// Parts of a reconstruction's middle slice, voxel for voxel: one around the axis and, if the slice is
/// larger than that, one around the strongest edge outside it. Blocks may come in any order and any number of
/// times.
class SliceCrops {
 public:
  struct Crop {
    /// Along the first and the last axis of the volume.
    Range y;
    Range x;
    /// By y and x, as `Thumbnail::points`.
    std::span<const float> points;
  };

  SliceCrops(const Shape& volume, MemoryBudget& budget);

  void take(const ConstBlock& block);

  Crop at_axis() const;
  /// Nothing where no block has held the whole slice, or that has no edge there.
  std::optional<Crop> at_edge() const;
  /// What no block has brought has no bit set, so the ranks can combine these by OR.
  std::array<std::span<std::byte>, 2> bytes() {
    return {points_.bytes(), std::as_writable_bytes(std::span(edge_))};
  }

 private:
  std::size_t slice() const { return volume_.rows / 2; }
  template <class T>
  void take_view(const View<const T>& view);
  /// The crop `index`, around a voxel but within the slice.
  Crop around(std::size_t y, std::size_t x, std::size_t index) const;

  Shape volume_;
  Shape shape_;
  Buffer points_;
  /// Its y and x. No edge lies at 0.
  std::array<std::size_t, 2> edge_{};
};

}  // namespace sinoflow::engine
