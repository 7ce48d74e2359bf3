// How the line methods share out a block's values among a device's threads.
#pragma once

#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {

/// Loads that a thread has under way at once. The compiler cannot arrange that where output may be input.
inline constexpr unsigned loads_in_flight = 4;

/// One of the threads that share a line. They take its values in turn, so that a warp's loads coalesce.
struct LineThread {
  static constexpr unsigned threads_per_line = 128;

  std::size_t index;
  /// In the block.
  std::size_t slice;
  std::size_t line;
  /// In the volume.
  std::size_t angle;
  std::size_t row;

  /// Calls `put(x, get(x))` for each of its columns.
  template <class Get, class Put>
  __device__ void along(std::size_t columns, Get get, Put put) const {
    std::size_t x = index % threads_per_line;
    for (; x + (loads_in_flight - 1) * threads_per_line < columns; x += loads_in_flight * threads_per_line) {
      decltype(get(x)) values[loads_in_flight];
      for (unsigned i = 0; i < loads_in_flight; ++i) values[i] = get(x + i * threads_per_line);
      for (unsigned i = 0; i < loads_in_flight; ++i) put(x + i * threads_per_line, values[i]);
    }
    for (; x < columns; x += threads_per_line) put(x, get(x));
  }
};

/// A block is a line. Without a stated number of blocks, the assembler may spill registers to fit more.
template <class Work>
__global__ void __launch_bounds__(LineThread::threads_per_line, 4)
    on_line_threads(ConstBlock block, Work work) {
  const std::size_t slice = blockIdx.x / static_cast<unsigned>(block.lines);
  const std::size_t line = blockIdx.x % static_cast<unsigned>(block.lines);
  const std::size_t place = block.slices.begin + slice;
  const bool by_angle = block.pattern == Pattern::projection;
  work(LineThread{std::size_t{blockIdx.x} * LineThread::threads_per_line + threadIdx.x, slice, line,
                  by_angle ? place : line, by_angle ? line : place});
}

template <class Work>
void for_each_line_thread(const ConstBlock& block, Stream& stream, const Work& work) {
  const auto lines = static_cast<unsigned>(block.slices.size() * block.lines);
  if (lines == 0) return;
  launch(on_line_threads<Work>, {.grid = lines, .block = LineThread::threads_per_line}, stream, block, work);
}

}  // namespace sinoflow::inline kernels
