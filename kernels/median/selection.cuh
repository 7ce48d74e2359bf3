// One thread's median of a window of any size, by counting. It holds no more than a few keys at a time.
//
// A window is a function that calls its argument with each of its keys. Medians take the upper of two middle
// values.
#pragma once

#include <climits>
#include <cstdint>
#include <type_traits>

#include "kernels/borders/border.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {

/// Orders as the value does, and as the host's keys do where the value is NaN or a zero.
__device__ __forceinline__ int to_key(float value) {
  const int bits = __float_as_int(value);
  return bits ^ ((bits >> 31) & INT_MAX);
}

__device__ __forceinline__ int to_key(std::uint16_t value) { return value; }

template <class T>
__device__ __forceinline__ T from_key(int key) {
  if constexpr (std::is_same_v<T, float>) {
    return __int_as_float(key ^ ((key >> 31) & INT_MAX));
  } else {
    return static_cast<T>(key);
  }
}

/// One axis of an array that the kernel does not write.
template <class T>
struct StridedLine {
  const T* values;
  std::size_t length;
  std::size_t stride = 1;

  /// Calls `visit` with `count` keys, from `offset` past `centre` on.
  template <class Visit>
  __device__ __forceinline__ void visit_run(std::size_t centre, std::ptrdiff_t offset, unsigned count,
                                            Border border, Visit visit) const {
    const std::ptrdiff_t first = static_cast<std::ptrdiff_t>(centre) + offset;
    if (first >= 0 && static_cast<std::size_t>(first) + count <= length) {
      const T* const run = values + first * stride;
#pragma unroll 4
      for (unsigned step = 0; step < count; ++step) visit(to_key(__ldg(run + step * stride)));
      return;
    }
#pragma unroll 1
    for (unsigned step = 0; step < count; ++step) {
      visit(to_key(__ldg(values + neighbour(centre, offset + step, length, border) * stride)));
    }
  }
};

/// How the keys of a window lie round a pivot.
struct PivotCounts {
  unsigned below = 0;
  unsigned above = 0;
  int nearest_below = INT_MIN;
  int nearest_above = INT_MAX;
};

template <class Keys>
__device__ __forceinline__ PivotCounts count_round(const Keys& window, int pivot) {
  PivotCounts counts;
  window([&](int key) {
    if (key < pivot) {
      ++counts.below;
      counts.nearest_below = key > counts.nearest_below ? key : counts.nearest_below;
    }
    if (key > pivot) {
      ++counts.above;
      counts.nearest_above = key < counts.nearest_above ? key : counts.nearest_above;
    }
  });
  return counts;
}

/// Halves the range that holds the median. Its ends are always keys of the window, so that takes about one
/// pass for each bit of `count`. It stops early, with the lower end, once `is_enough(low, high)`.
template <class Keys, class Enough>
__device__ __forceinline__ int bisect_for_median(const Keys& window, unsigned count, Enough is_enough) {
  int low = INT_MAX;
  int high = INT_MIN;
  window([&](int key) {
    low = key < low ? key : low;
    high = key > high ? key : high;
  });
  const unsigned most_below = count / 2;
  const unsigned most_above = count - 1 - most_below;
  while (low < high && !is_enough(low, high)) {
    const int pivot = (low & high) + ((low ^ high) >> 1);
    const PivotCounts counts = count_round(window, pivot);
    if (counts.below > most_below) {
      high = counts.nearest_below;
      if (counts.below == most_below + 1) return high;
    } else if (counts.above > most_above) {
      low = counts.nearest_above;
      if (counts.above == most_above + 1) return low;
    } else {
      return pivot;
    }
  }
  return low;
}

template <class Keys>
__device__ __forceinline__ int median_of(const Keys& window, unsigned count) {
  return bisect_for_median(window, count, [](int /*low*/, int /*high*/) { return false; });
}

/// In one pass, from the median that the window had before one of its keys was exchanged for another.
template <class Keys>
__device__ __forceinline__ int median_after(int previous, const Keys& window, unsigned count) {
  const PivotCounts counts = count_round(window, previous);
  if (counts.below > count / 2) return counts.nearest_below;
  return counts.above > count - 1 - count / 2 ? counts.nearest_above : previous;
}

}  // namespace sinoflow::inline kernels
