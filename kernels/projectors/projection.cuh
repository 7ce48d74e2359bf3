// Joseph's forward projector on the device.
#pragma once

#include "kernels/projectors/projection_kernels.hpp"
#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline kernels {

/// With `in_halves` it reads the images in half precision, which serves twice as many slices for the same
/// bytes. The error of a ray then goes with the largest values of its slice.
struct DeviceProjection {
  Bytes scratch_bytes(PlaneShape image, std::size_t slices) const;
  void run(const ConstPlanes& images, const Crossings* crossings, const Planes& sinograms, Arena scratch,
           Stream& stream) const;

  bool in_halves;
};

}  // namespace sinoflow::inline kernels
