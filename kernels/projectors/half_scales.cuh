// Half precision has a narrow range, so each slice is scaled by a power of two that depends on it alone.
#pragma once

#include <cuda_fp16.h>

#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {

/// Of 8 slices.
struct alignas(16) HalfStack {
  static constexpr int depth = 8;

  __half2 pairs[depth / 2];
};

class HalfScales {
 public:
  static Bytes bytes(std::size_t slices) { return bytes_for<unsigned>(slices); }

  /// NaN and infinity play no part, and stay what they are.
  HalfScales(const ConstPlanes& planes, Arena& scratch, Stream& stream);

  /// What 1 stands for, once the slice's largest value lies between 2^14 and 2^15.
  __device__ float unit(unsigned slice) const { return __uint_as_float(exponent(slice) << 23); }

  /// Of `value(slice)` from slice `first` on, with zeros past the last.
  template <class Value>
  __device__ HalfStack stack(unsigned first, const Value& value) const {
    const auto scaled = [&](unsigned slice) {
      return slice < slices_ ? value(slice) * __uint_as_float((254 - exponent(slice)) << 23) : 0;
    };
    HalfStack halves;
#pragma unroll
    for (unsigned pair = 0; pair < HalfStack::depth / 2; ++pair)
      halves.pairs[pair] = __floats2half2_rn(scaled(first + 2 * pair), scaled(first + 2 * pair + 1));
    return halves;
  }

 private:
  /// As in a float's bits, and that of a normal number.
  __device__ unsigned exponent(unsigned slice) const { return max(largest_[slice] >> 23, 15U) - 14; }

  /// The bits of each slice's largest finite magnitude.
  unsigned* largest_;
  std::size_t slices_;
};

}  // namespace sinoflow::inline kernels
