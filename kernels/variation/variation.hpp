// Smoothing a box of voxels by total variation, on the host or on the device.
#pragma once

#include <cstdint>

#include "kernels/simd/planes.hpp"

namespace sinoflow {

class Context;
struct DeviceContext;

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

Bytes field_bytes(const VoxelExtent& extent);
/// It is uninitialised.
Planes take_field(Arena& arena, const VoxelExtent& extent);

inline Bytes flux_bytes(const VoxelExtent& extent) { return 3 * field_bytes(extent); }
inline Axes<Planes> take_flux(Arena& arena, const VoxelExtent& extent) {
  return {take_field(arena, extent), take_field(arena, extent), take_field(arena, extent)};
}

/// Fills `box.estimate` with the smoothed data, in which NaN and infinity count as 0. It takes no scratch.
void denoise_by_variation(const Variation& variation, const VariationBox& box, Context& context);
void denoise_by_variation(const Variation& variation, const VariationBox& box, DeviceContext& context);

void copy_field(const ConstPlanes& from, const Planes& to, Context& context);
void copy_field(const ConstPlanes& from, const Planes& to, DeviceContext& context);

}  // namespace sinoflow
