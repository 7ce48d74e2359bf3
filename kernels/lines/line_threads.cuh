// How the line methods share out a block's values among a device's threads.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/thrust.cuh"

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

template <class Work>
struct OnLineThread {
  ConstBlock block;
  Work work;

  __device__ void operator()(std::size_t index) const {
    const std::size_t slice = index / LineThread::threads_per_line / block.lines;
    const std::size_t line = index / LineThread::threads_per_line % block.lines;
    const std::size_t place = block.slices.begin + slice;
    const bool by_angle = block.pattern == Pattern::projection;
    work(LineThread{index, slice, line, by_angle ? place : line, by_angle ? line : place});
  }
};

/// Thrust needs no temporaries for this.
template <class Work>
void for_each_line_thread(const ConstBlock& block, Stream& stream, const Work& work) {
  const std::size_t count = block.slices.size() * block.lines * LineThread::threads_per_line;
  with_thrust(stream, Arena(), [count, task = OnLineThread<Work>{block, work}](auto policy) {
    thrust::for_each_n(policy, thrust::counting_iterator<std::size_t>(0), count, task);
  });
}

}  // namespace sinoflow::inline kernels
