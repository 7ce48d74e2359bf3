#include "kernels/projectors/half_scales.cuh"

namespace sinoflow::inline kernels {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned block_lines = 8;

/// The blocks are by run of lines, and slice.
__global__ void find_largest(ConstPlanes planes, unsigned* largest) {
  constexpr unsigned infinity = 0x7F800000;
  unsigned most = 0;
  const unsigned end = min((blockIdx.x + 1) * block_lines, static_cast<unsigned>(planes.lines));
  for (unsigned line = blockIdx.x * block_lines; line < end; ++line) {
#pragma unroll 4
    for (unsigned column = threadIdx.x; column < planes.columns; column += block_threads) {
      const unsigned bits = __float_as_uint(fabsf(planes(blockIdx.y, line, column)));
      most = max(most, bits < infinity ? bits : 0);
    }
  }
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2)
    most = max(most, __shfl_down_sync(whole_warp, most, distance));
  if (threadIdx.x % warp_size == 0) atomicMax(largest + blockIdx.y, most);
}

}  // namespace

HalfScales::HalfScales(const ConstPlanes& planes, Arena& scratch, Stream& stream)
    : largest_(scratch.take<unsigned>(planes.slices).data()), slices_(planes.slices) {
  check(cudaMemsetAsync(largest_, 0, slices_ * sizeof(unsigned), native(stream)), "clear its memory");
  launch(find_largest,
         {{blocks_for(planes.lines, block_lines), static_cast<unsigned>(slices_)}, block_threads}, stream,
         planes, largest_);
}

}  // namespace sinoflow::inline kernels
