// How the line methods share out a block's values among a device's threads.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "runtime/core/block.hpp"
#include "runtime/device/cuda/thrust.cuh"

namespace sinoflow::cuda {

/// Loads that a thread has under way at once. The compiler cannot arrange that where output may be input.
inline constexpr unsigned loads_in_flight = 4;

/// A block as a kernel sees it, with slices counted from its first.
template <class T>
struct Lines {
  T* data;
  std::size_t per_slice;
  std::size_t columns;
  std::size_t slice_stride;

  template <class Byte>
  explicit Lines(const BasicBlock<Byte>& block)
      : data(reinterpret_cast<T*>(block.data)),
        per_slice(block.lines),
        columns(block.columns),
        slice_stride(block.slice_stride / sizeof(T)) {}

  __device__ T* at(std::size_t slice, std::size_t line) const {
    return data + slice * slice_stride + line * columns;
  }
};

/// One of the threads that share a line. They take its values in turn, so that a warp's loads coalesce.
struct LineThread {
  static constexpr unsigned threads_per_line = 128;

  std::size_t index;
  std::size_t slice;
  std::size_t line;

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
  Work work;
  std::size_t lines_per_slice;

  __device__ void operator()(std::size_t index) const {
    const std::size_t line = index / LineThread::threads_per_line;
    work(LineThread{index, line / lines_per_slice, line % lines_per_slice});
  }
};

/// Thrust needs no temporaries for this.
template <class Work>
void for_each_line_thread(const ConstBlock& block, Stream& stream, const Work& work) {
  const std::size_t count = block.slices.size() * block.lines * LineThread::threads_per_line;
  with_thrust(stream, Arena(), [count, task = OnLineThread<Work>{work, block.lines}](auto policy) {
    thrust::for_each_n(policy, thrust::counting_iterator<std::size_t>(0), count, task);
  });
}

}  // namespace sinoflow::cuda
