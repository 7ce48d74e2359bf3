// Ranks among a few values, for the host's vectors or one thread of the device. No branch depends on their
// order.
#pragma once

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

/// The upper median of `value(0)` to `value(count - 1)`, which are floats or vectors. It takes `count`
/// squared steps.
template <class Value>
SINOFLOW_HOST_AND_DEVICE auto median_of_few(int count, Value value) {
  using Floats = decltype(value(0));
  const Floats none = Floats{} - float_infinity;
  const int middle = count / 2;
  Floats median = none;
  for (int candidate = 0; candidate < count; ++candidate) {
    const Floats own = value(candidate);
    Floats below{};
    for (int other = 0; other < count; ++other) below += value(other) < own ? Floats{} + 1.0F : Floats{};
    median = maximum(below <= static_cast<float>(middle) ? own : none, median);
  }
  return median;
}

/// Up to `capacity` values, a power of two, and their quantiles.
template <int capacity, class Floats = float>
class FewValues {
 public:
  /// `value(index)` for each index below `capacity` that `is_present`.
  template <class Presence, class Value>
  SINOFLOW_HOST_AND_DEVICE FewValues(Presence is_present, Value value) {
#ifdef __CUDA_ARCH__
#pragma unroll(capacity > 32 ? 1 : capacity)  // More do not fit in registers.
#endif
    for (int index = 0; index < capacity; ++index) {
      const bool counts = is_present(index);
      sorted_[index] = counts ? value(index) : Floats{} + float_infinity;
      count_ += counts ? 1 : 0;
    }
    sort<0, capacity>();
  }

  SINOFLOW_HOST_AND_DEVICE int count() const { return count_; }

  /// Linear between the ranks, and 0 without values.
  SINOFLOW_HOST_AND_DEVICE Floats quantile(float share) const {
    if (count_ == 0) return Floats{};
    const float place = share * static_cast<float>(count_ - 1);
    const int rank = static_cast<int>(place);
    const Floats next = sorted_[minimum(rank + 1, count_ - 1)];
    return sorted_[rank] + (place - static_cast<float>(rank)) * (next - sorted_[rank]);
  }

 private:
  SINOFLOW_HOST_AND_DEVICE void order(int low, int high) {
    const Floats least = minimum(sorted_[low], sorted_[high]);
    sorted_[high] = maximum(sorted_[low], sorted_[high]);  // Another comparison, or g++ would branch on it.
    sorted_[low] = least;
  }

  // Batcher's odd-even merge sort.
  template <int first, int length, int step>
  SINOFLOW_HOST_AND_DEVICE void merge() {
    if constexpr (2 * step < length) {
      merge<first, length, 2 * step>();
      merge<first + step, length, 2 * step>();
#ifdef __CUDA_ARCH__
#pragma unroll(capacity > 32 ? 1 : capacity)
#endif
      for (int low = first + step; low + step < first + length; low += 2 * step) order(low, low + step);
    } else {
      order(first, first + step);
    }
  }

  template <int first, int length>
  SINOFLOW_HOST_AND_DEVICE void sort() {
    if constexpr (length > 1) {
      sort<first, length / 2>();
      sort<first + length / 2, length / 2>();
      merge<first, length, 1>();
    }
  }

  Floats sorted_[capacity];
  int count_ = 0;
};

}  // namespace sinoflow::inline kernels
