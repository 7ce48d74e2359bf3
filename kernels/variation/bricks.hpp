#pragma once

#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// A slab, cut along its columns into overlapping boxes of one width. Each is smoothed by itself, and gives
/// the columns nearest to its middle. The cuts depend on the number of columns alone, so they are part of the
/// answer.
struct Bricks {
  static constexpr std::size_t widest = 144;
  static constexpr std::size_t least_halo = 8;

  SINOFLOW_HOST_AND_DEVICE std::size_t width() const { return slab.columns < widest ? slab.columns : widest; }

  SINOFLOW_HOST_AND_DEVICE std::size_t count() const {
    constexpr std::size_t longest_step = widest - 2 * least_halo;
    return 1 + (slab.columns - width() + longest_step - 1) / longest_step;
  }

  SINOFLOW_HOST_AND_DEVICE std::size_t first_column(std::size_t brick) const {
    return brick == 0 ? 0 : brick * (slab.columns - width()) / (count() - 1);
  }

  /// For `brick` up to `count()`. No brick reads what the one two places before it gives.
  SINOFLOW_HOST_AND_DEVICE std::size_t first_kept(std::size_t brick) const {
    if (brick == 0 || brick == count()) return brick == 0 ? 0 : slab.columns;
    return (first_column(brick - 1) + width() + first_column(brick)) / 2;
  }

  /// A field of some bricks side by side, without its memory. Its slices are an odd number of cache lines
  /// apart, or the same lines of all would compete for a few sets of the cache.
  Planes layout(std::size_t bricks) const {
    const std::size_t stride = bytes_for<float>(bricks * width()) / sizeof(float);
    return {nullptr, slab.slices, slab.lines, bricks * width(), spread_stride(slab.lines * stride), stride};
  }

  Bytes field_bytes(std::size_t bricks) const {
    return bytes_for<float>(slab.slices * layout(bricks).slice_stride);
  }

  /// It is uninitialised.
  Planes take_field(Arena& arena, std::size_t bricks) const {
    Planes field = layout(bricks);
    field.data = arena.take<float>(field.slices * field.slice_stride).data();
    return field;
  }

  VariationState take_state(Arena& arena, std::size_t bricks) const {
    const auto field = [&] { return take_field(arena, bricks); };
    return {field(), {field(), field(), field()}};
  }

  VoxelExtent slab;
};

}  // namespace sinoflow::inline kernels
