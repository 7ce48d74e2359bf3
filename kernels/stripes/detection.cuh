#pragma once

#include "kernels/sort/column_sort.cuh"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline kernels {

/// The sum of each thread's value, in a fixed order. All `threads` of the block call it, and all get the sum.
template <unsigned threads>
__device__ double sum_over_block(double value) {
  __shared__ double of_warps[threads / warp_size];
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(whole_warp, value, distance);
  }
  if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = value;
  __syncthreads();
  double sum = 0;
  for (const double part : of_warps) sum += part;
  __syncthreads();
  return sum;
}

/// `detect_stripes` for each of `shape.rows` sinograms. It borrows its memory.
class StripeDetector {
 public:
  static Bytes bytes(const Shape& shape);
  /// What `detect` needs besides.
  static Bytes scratch_bytes(const Shape& shape);

  StripeDetector(const Shape& shape, Arena& memory);

  /// One for each column of each sinogram, for the caller to fill.
  float* scores() const { return scores_; }
  /// Returns a flag for each score, on the device.
  const bool* detect(double snr, Arena scratch, Stream& stream) const;

 private:
  float* scores_;
  bool* marked_;
  Columns ascending_;
};

}  // namespace sinoflow::inline kernels
