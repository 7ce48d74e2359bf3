// Smoothing a box of voxels by total variation, on the host or on the device.
#pragma once

#include <cstdint>

#include "kernels/simd/planes.hpp"

namespace sinoflow::inline kernels {

/// How the variation is minimised, and for how long.
struct Variation {
  enum class Scheme : std::uint8_t { rof, primal_dual };

  Scheme scheme = Scheme::primal_dual;
  /// Of the variation, against the distance from the data.
  double weight = 0;
  std::size_t iterations = 0;
  /// For `rof`.
  double time_step = 0;
  // For `primal_dual`.
  double lipschitz = 0;
  bool is_isotropic = true;
  bool is_nonnegative = false;
};

struct VoxelExtent {
  std::size_t slices = 0;
  std::size_t lines = 0;
  std::size_t columns = 0;
};

/// One thing for each axis of a box.
template <class T>
struct Axes {
  T slices;
  T lines;
  T columns;
};

/// The fields of a box, whose faces count as the ends of the volume.
struct VariationBox {
  ConstPlanes data;
  Planes estimate;
  /// The vector field along which an iteration moves grey values.
  Axes<Planes> flux;
};

/// A field without its memory. Its slices are an odd number of cache lines apart, or the same lines of all
/// would compete for a few sets of the cache.
inline Planes field_layout(const VoxelExtent& extent) {
  const std::size_t stride = bytes_for<float>(extent.columns) / sizeof(float);
  const std::size_t slice_stride = extent.lines * stride | cache_line / sizeof(float);
  return {nullptr, extent.slices, extent.lines, extent.columns, slice_stride, stride};
}

inline Bytes field_bytes(const VoxelExtent& extent) {
  return bytes_for<float>(extent.slices * field_layout(extent).slice_stride);
}

/// It is uninitialised.
inline Planes take_field(Arena& arena, const VoxelExtent& extent) {
  Planes field = field_layout(extent);
  field.data = arena.take<float>(field.slices * field.slice_stride).data();
  return field;
}

inline Bytes flux_bytes(const VoxelExtent& extent) { return 3 * field_bytes(extent); }
inline Axes<Planes> take_flux(Arena& arena, const VoxelExtent& extent) {
  return {take_field(arena, extent), take_field(arena, extent), take_field(arena, extent)};
}

/// Some lines of all slices, taken through several iterations at once. Each half of an iteration needs its
/// neighbours from the half before, so the strip's borders move by one line for each.
struct VariationStrip {
  enum class Kind : std::uint8_t {
    /// It loses lines at both borders, but not at the box's faces. It needs no other strip.
    narrowing,
    /// It starts empty between two narrowing strips, and then makes up for what they have lost.
    widening,
  };

  static constexpr std::size_t most_iterations = 4;

  Kind kind;
  Range lines;
  std::size_t iterations;
};

struct VariationKernels {
  void (*start)(const VariationBox& box, Range lines);
  void (*advance)(const Variation& variation, const VariationBox& box, const VariationStrip& strip);
};

}  // namespace sinoflow::inline kernels
