// Smoothing a box of voxels by total variation, on the host or on the device.
#pragma once

#include <cstdint>

#include "runtime/core/arena.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow {

class Context;
struct DeviceContext;

/// How the variation is lessened, and for how long.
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

/// A value for each voxel of a box. It borrows its memory.
template <class T>
struct VoxelField {
  T* data = nullptr;
  std::size_t slice_stride = 0;
  std::size_t line_stride = 0;

  SINOFLOW_HOST_AND_DEVICE T* line(std::size_t slice, std::size_t index) const {
    return data + slice * slice_stride + index * line_stride;
  }

  /// The part of it that starts there.
  VoxelField from(std::size_t slice, std::size_t column) const {
    return {line(slice, 0) + column, slice_stride, line_stride};
  }

  VoxelField<const T> constant() const { return {data, slice_stride, line_stride}; }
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
  VoxelExtent extent;
  VoxelField<const float> data;
  VoxelField<float> estimate;
  /// The vector field along which an iteration moves grey values.
  Axes<VoxelField<float>> flux;
};

Bytes field_bytes(const VoxelExtent& extent);
/// It holds rubbish.
VoxelField<float> take_field(Arena& arena, const VoxelExtent& extent);

inline Bytes flux_bytes(const VoxelExtent& extent) { return 3 * field_bytes(extent); }
inline Axes<VoxelField<float>> take_flux(Arena& arena, const VoxelExtent& extent) {
  return {take_field(arena, extent), take_field(arena, extent), take_field(arena, extent)};
}

/// Fills `box.estimate` with the smoothed data, in which NaN and infinity count as 0. It takes no scratch.
void denoise_by_variation(const Variation& variation, const VariationBox& box, Context& context);
void denoise_by_variation(const Variation& variation, const VariationBox& box, DeviceContext& context);

void copy_field(VoxelField<const float> from, VoxelField<float> to, const VoxelExtent& extent,
                Context& context);
void copy_field(VoxelField<const float> from, VoxelField<float> to, const VoxelExtent& extent,
                DeviceContext& context);

}  // namespace sinoflow
