// A block makes a square tile of up to four slices, with its sums in registers. For a few angles at a time it
// copies the bins that the tile sees to shared memory, with the slices side by side, so that one load serves
// them all. The limit is then shared memory's bandwidth, at 8 bytes an update. Any 8 neighbouring lanes read
// at most 8 neighbouring bins, so there are no bank conflicts at any angle.
#include <cmath>

#include "kernels/projectors/backprojection.cuh"

namespace sinoflow::inline kernels {
namespace {

constexpr unsigned tile_side = warp_size;
constexpr unsigned block_threads = 256;
/// Enough that some add while the others wait for their windows.
constexpr unsigned resident_blocks = 4;
constexpr unsigned rows_per_thread = tile_side * tile_side / block_threads;
/// The tile's diagonal, and a bin at either end for rounding.
constexpr unsigned window_bins = 48;
constexpr unsigned angles_at_once = 16;
static_assert(angles_at_once * window_bins % block_threads == 0 && block_threads % angles_at_once == 0);

/// A projection for a tile's voxels, from the middle between the first two bins of its window.
struct alignas(16) Placement {
  float origin;
  float per_column;
  float per_row;
  int first_bin;
};

/// Once for a whole tile, so it can afford the precision that a wide detector needs.
__device__ Placement place_tile(const Projection& projection, unsigned top, unsigned left) {
  const double corner = projection.origin + left * projection.per_column + top * projection.per_row;
  const double lowest =
      corner + (tile_side - 1) * (fmin(projection.per_column, 0.0) + fmin(projection.per_row, 0.0));
  const double first_bin = floor(lowest) - 1;
  return {static_cast<float>(corner - first_bin - 0.5), static_cast<float>(projection.per_column),
          static_cast<float>(projection.per_row), static_cast<int>(first_bin)};
}

/// For `angles_at_once` angles from `first_angle` on. Whatever does not exist is 0.
template <unsigned depth>
__device__ __forceinline__ void copy_windows(const DetectorLines& from, unsigned slices, unsigned first_angle,
                                             const Placement* placements, Stack<float, depth>* windows) {
#pragma unroll
  for (unsigned round = 0; round < angles_at_once * window_bins / block_threads; ++round) {
    const unsigned index = round * block_threads + threadIdx.x;
    const unsigned angle = first_angle + index / window_bins;
    // A negative bin becomes a very high one.
    const unsigned bin = placements[index / window_bins].first_bin + index % window_bins;
    const bool exists = angle < from.angles && bin < from.kept;
    Stack<float, depth> values;
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      values.of[slice] = 0;
      if (exists && slice < slices) values.of[slice] = __ldg(from.sample(slice, angle, bin));
    }
    windows[index] = values;
  }
}

/// Adds one angle to the voxels from (`row`, `column`) of the tile downwards.
template <unsigned depth>
__device__ __forceinline__ void add_angle(const Placement placement, const Stack<float, depth>* window,
                                          float row, float column,
                                          Stack<float, depth> (&sums)[rows_per_thread]) {
  // Adding this rounds to a whole number and leaves it in the low bits, far faster than a conversion.
  constexpr float rounder = 0x1.8p23F;
  constexpr int rounder_bits = 0x4B400000;
  const float first = fmaf(row, placement.per_row, fmaf(column, placement.per_column, placement.origin));
#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
    const float position = i == 0 ? first : fmaf(static_cast<float>(i), placement.per_row, first);
    const float rounded = position + rounder;
    const float from_middle = position - (rounded - rounder);
    const int bin = __float_as_int(rounded) - rounder_bits;
    const Stack<float, depth> low = window[bin];
    const Stack<float, depth> high = window[bin + 1];
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      float& sum = sums[i].of[slice];
      sum = fmaf(high.of[slice], 0.5F + from_middle, fmaf(low.of[slice], 0.5F - from_middle, sum));
    }
  }
}

template <unsigned depth>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    backproject(DetectorLines from, BackprojectedSlices target) {
  __shared__ Placement placements[block_threads];
  __shared__ Stack<float, depth> windows[angles_at_once * window_bins];

  const unsigned top = blockIdx.y * tile_side;
  const unsigned left = blockIdx.x * tile_side;
  const unsigned row = threadIdx.x / tile_side * rows_per_thread;
  const unsigned column = threadIdx.x % tile_side;
  unsigned kept = 0;
#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
    if (target.keeps(top + row + i, left + column)) kept |= 1U << i;
  }
  const unsigned angles = __syncthreads_or(static_cast<int>(kept)) != 0 ? from.angles : 0;

  Stack<float, depth> sums[rows_per_thread] = {};
  for (unsigned first = 0; first < angles; first += angles_at_once) {
    const Placement* const placed = placements + first % block_threads;
    if (placed == placements) {
      placements[threadIdx.x] = place_tile(from.projections[min(first + threadIdx.x, angles - 1)], top, left);
      __syncthreads();
    }
    copy_windows(from, static_cast<unsigned>(target.slices.slices), first, placed, windows);
    __syncthreads();
#pragma unroll 4
    for (unsigned n = 0; n < angles_at_once; ++n) {
      add_angle(placed[n], windows + n * window_bins, static_cast<float>(row), static_cast<float>(column),
                sums);
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice)
      target.put(slice, top + row + i, left + column, (kept >> i & 1U) != 0 ? sums[i].of[slice] : 0);
  }
}

}  // namespace

std::vector<Projection> projection_table(const std::vector<double>& angles, const SliceGeometry& geometry,
                                         double centre) {
  const double axis = within_reach(centre);
  std::vector<Projection> table;
  table.reserve(angles.size());
  for (const double angle : angles) {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    table.push_back({axis - geometry.axis_column * cosine + geometry.axis_row * sine, cosine, -sine});
  }
  return table;
}

void backproject_in_floats(DetectorLines lines, const BackprojectedSlices& target, Stream& stream) {
  const Planes& all = target.slices;
  const dim3 tiles(blocks_for(all.columns, tile_side), blocks_for(all.lines, tile_side));
  for (std::size_t first = 0; first < all.slices; first += deepest_group) {
    BackprojectedSlices group = target;
    group.slices = all.slices_in(Range{0, all.slices}.piece(first, deepest_group));
    with_depth(group.slices.slices, [&](auto depth) {
      launch(backproject<decltype(depth)::value>, {tiles, block_threads}, stream, lines, group);
    });
    lines.data += deepest_group * lines.slice_stride;
  }
}

}  // namespace sinoflow::inline kernels
