#pragma once

#include <algorithm>

#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {

inline constexpr unsigned generating_threads = 256;

/// The blocks are by line, slice and share of the columns. Without a stated number of blocks, the assembler
/// may spill registers to fit more. It is static since the emulator's bounds do not link where two files
/// share it.
template <class T, class Formula>
static __global__ void __launch_bounds__(generating_threads, 2)
    generate_lines(BasicPlanes<T> planes, Formula formula) {
  for (unsigned column = blockIdx.z * blockDim.x + threadIdx.x; column < planes.columns;
       column += gridDim.z * blockDim.x)
    planes(blockIdx.y, blockIdx.x, column) = static_cast<T>(formula(blockIdx.y, blockIdx.x, column));
}

/// Sets each value to `formula(slice, line, column)`.
template <class T, class Formula>
static void generate(const BasicPlanes<T>& planes, const Formula& formula, Stream& stream) {
  constexpr std::size_t enough_blocks = 4096;
  const std::size_t threads = std::min<std::size_t>(planes.columns, generating_threads);
  const unsigned shares =
      std::min(blocks_for(planes.columns, threads), blocks_for(enough_blocks, planes.lines * planes.slices));
  launch(generate_lines<T, Formula>,
         {{static_cast<unsigned>(planes.lines), static_cast<unsigned>(planes.slices), shares},
          static_cast<unsigned>(threads)},
         stream, planes, formula);
}

/// One line or one column of some planes.
struct PlaneLine {
  constexpr float operator()(std::size_t index) const { return first[index * stride]; }

  const float* first;
  std::size_t stride;
  std::size_t length;
};

/// Planes that a formula reads along one axis.
struct AlongAxis {
  /// Through a place of the result, which differs from these planes only in its length along the axis.
  __device__ PlaneLine through(std::size_t slice, std::size_t line, std::size_t column) const {
    if (goes_down) return {planes.line(slice, 0) + column, planes.line_stride, planes.lines};
    return {planes.line(slice, line), 1, planes.columns};
  }
  __device__ std::size_t place(std::size_t line, std::size_t column) const {
    return goes_down ? line : column;
  }

  /// Of a result that is so long.
  PlaneShape resized(std::size_t length) const {
    return goes_down ? PlaneShape{length, planes.columns} : PlaneShape{planes.lines, length};
  }

  ConstPlanes planes;
  bool goes_down;
};

}  // namespace sinoflow::inline kernels
