// Backprojection as a matrix product on tensor cores.
//
// All slices share the interpolation weights. So 16 voxels of 8 slices are a product of weights (16 voxels x
// 16 bins) and lines (16 bins x 8 slices). A patch of 4 x 4 voxels sees at most 8 bins, so one product takes
// two angles. The weights are made in registers, once for up to 64 slices. A slice's bits depend neither on
// the other slices nor on their number.
#include "kernels/projectors/backprojection.cuh"
#include "kernels/projectors/half_scales.cuh"
#include "runtime/device/cuda/tensor_cores.cuh"

namespace sinoflow::inline kernels {
namespace {

constexpr int tile_side = 16;
constexpr int patch_side = 4;
constexpr int patches_per_warp = 2;
constexpr int block_threads = 256;
/// The tile's diagonal, and a bin at either end.
constexpr int window_bins = 24;
constexpr int angles_at_once = 8;
/// Placements are made for half of this many angles at a time.
constexpr int ring = 256;

/// A projection for a tile's voxels, from the first bin of its window.
struct alignas(16) Placement {
  float origin;
  float per_column;
  float per_row;
  int first_bin;
};

struct PackedLines {
  /// A HalfStack for each angle, group of slices and bin.
  const uint4* data;
  const Projection* projections;
  int angles;
  int bins;
};

/// The weights of two neighbouring bins, for a voxel at `distance` from the first.
__device__ __forceinline__ unsigned hat(__half distance) {
  const __half2 distances = __hsub2(__half2half2(distance), __floats2half2_rn(0, 1));
  const __half2 weights = __hsub2_sat(__floats2half2_rn(1, 1), __habs2(distances));
  return *reinterpret_cast<const unsigned*>(&weights);
}

__device__ Placement place_tile(const Projection& p, int top, int left) {
  const double corner = p.origin + left * p.per_column + top * p.per_row;
  const double first_bin =
      floor(corner + (tile_side - 1) * (fmin(p.per_column, 0.0) + fmin(p.per_row, 0.0)) - 0.02);
  return {static_cast<float>(corner - first_bin), static_cast<float>(p.per_column),
          static_cast<float>(p.per_row), static_cast<int>(first_bin)};
}

/// Adds two angles to the patch at (`row`, `column`) of the tile.
template <int groups>
__device__ __forceinline__ void add_angles(const Placement (&placed)[2], const uint4* windows, int row,
                                           int column, float (&sums)[groups][4]) {
  // Adding this rounds to a whole number and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  constexpr int rounder_bits = 0x4B400000;
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  const int voxel_row = lane / 16;
  const int voxel_column = lane / 4 % 4;
  unsigned weights[4];
  int first_bin[2];
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    const Placement& p = placed[k];
    const float to_lowest = fmaf(patch_side - 1, fminf(p.per_column, 0) + fminf(p.per_row, 0), -0.51F);
    const float corner =
        fmaf(static_cast<float>(row), p.per_row, fmaf(static_cast<float>(column), p.per_column, p.origin));
    const float rounded = fminf(corner + to_lowest, window_bins - 8) + rounder;
    const float own =
        fmaf(static_cast<float>(voxel_row), p.per_row,
             fmaf(static_cast<float>(voxel_column), p.per_column, static_cast<float>(-2 * (lane % 4))));
    // Only distances below 2 give a weight, so half precision leaves an error of 2^-11.
    const float distance = corner - (rounded - rounder) + own;
    const __half2 both = __floats2half2_rn(distance, fmaf(2.0F, p.per_row, distance));
    weights[k + k] = hat(__low2half(both));
    weights[k + k + 1] = hat(__high2half(both));
    first_bin[k] = __float_as_int(rounded) - rounder_bits;
  }
  const int k = lane / 8 % 2;
  const int own_row =
      (k * groups + lane / 16) * window_bins + lane % 8 + (k != 0 ? first_bin[1] : first_bin[0]);
#pragma unroll
  for (int group = 0; group < groups; group += 2) {
    unsigned lines[4];
    load_transposed(lines, &windows[own_row + group * window_bins]);
    multiply_add(sums[group], weights, lines[0], lines[1]);
    multiply_add(sums[group + 1], weights, lines[2], lines[3]);
  }
}

template <int groups>
constexpr int stage_size = angles_at_once* groups* window_bins;

/// `groups` is 2, 4 or 8. The windows of the next angles arrive while those of these are used.
template <int groups>
__global__ void __launch_bounds__(block_threads, 2)
    backproject(PackedLines from, HalfScales scales, BackprojectedSlices target) {
  const auto stage_of = [](int first) {
    const int start = first / angles_at_once % 2 * stage_size<groups>;
    return dynamic_shared<uint4>() + start;
  };
  __shared__ Placement placements[ring];
  const auto thread = static_cast<int>(threadIdx.x);
  const int top = static_cast<int>(blockIdx.y) * tile_side;
  const int left = static_cast<int>(blockIdx.x) * tile_side;
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const int row = warp / 2 * patch_side;
  const int column = warp % 2 * patch_side * patches_per_warp;

  const auto place = [&](int first) {
    const int angle = first + thread;
    if (thread < ring / 2)
      placements[angle % ring] = place_tile(from.projections[min(angle, from.angles - 1)], top, left);
  };
  const auto fetch = [&](int first) {
    uint4* const stage = stage_of(first);
#pragma unroll
    for (int round = 0; round * block_threads < stage_size<groups>; ++round) {
      const int index = round * block_threads + thread;
      if (stage_size<groups> % block_threads != 0 && index >= stage_size<groups>) break;
      const int angle = first + index / (groups * window_bins);
      const int group = index / window_bins % groups;
      // A negative bin becomes a very high one.
      const unsigned bin = placements[angle % ring].first_bin + index % window_bins;
      const bool exists = angle < from.angles && bin < static_cast<unsigned>(from.bins);
      copy_or_clear(
          stage + index,
          from.data + (exists ? static_cast<unsigned>(angle * groups + group) * from.bins + bin : 0), exists);
    }
    commit_copies();
  };

  float sums[patches_per_warp][groups][4] = {};
  place(0);
  const bool is_kept =
      __syncthreads_or(target.keeps(top + thread / tile_side, left + thread % tile_side)) != 0;
  const int angles = is_kept ? from.angles : 0;
  if (is_kept) fetch(0);
  for (int first = 0; first < angles; first += angles_at_once) {
    wait_for_copies();
    __syncthreads();
    if (first % (ring / 2) == 0) place(first + ring / 2);
    if (first + angles_at_once < angles) fetch(first + angles_at_once);
    const uint4* const stage = stage_of(first);
#pragma unroll
    for (int angle = 0; angle < angles_at_once; angle += 2) {
      const Placement placed[2] = {placements[first % ring + angle], placements[first % ring + angle + 1]};
#pragma unroll
      for (int patch = 0; patch < patches_per_warp; ++patch) {
        const int window = angle * groups * window_bins;
        add_angles(placed, stage + window, row, column + patch * patch_side, sums[patch]);
      }
    }
  }

  const auto voxel = static_cast<int>(threadIdx.x % warp_size / 4);
#pragma unroll
  for (int n = 0; n < patches_per_warp * groups * 4; ++n) {
    const int patch = n / (groups * 4);
    const int group = n / 4 % groups;
    const int i = n % 4;
    const unsigned x = left + column + patch * patch_side + voxel % 4;
    const unsigned y = top + row + voxel / 4 + i / 2 * 2;
    const unsigned slice = group * HalfStack::depth + 2 * (thread % 4) + i % 2;
    if (slice < target.slices.slices)
      target.put(slice, y, x, target.keeps(y, x) ? sums[patch][group][i] * scales.unit(slice) : 0);
  }
}

/// The blocks are by angle, run of bins and group.
__global__ void pack(DetectorLines lines, HalfScales scales, HalfStack* packed) {
  const unsigned bin = blockIdx.y * block_threads + threadIdx.x;
  if (bin >= lines.kept) return;
  packed[(std::size_t{blockIdx.x} * gridDim.z + blockIdx.z) * lines.kept + bin] = scales.stack(
      blockIdx.z * HalfStack::depth, [&](unsigned slice) { return *lines.sample(slice, blockIdx.x, bin); });
}

std::size_t groups_for(std::size_t slices) {
  return std::bit_ceil(std::clamp<std::size_t>(slices, 16, most_half_slices)) / HalfStack::depth;
}

template <int groups>
void launch_tiles(const PackedLines& lines, const HalfScales& scales, const BackprojectedSlices& target,
                  Stream& stream) {
  constexpr Bytes shared = 2 * sizeof(uint4) * stage_size<groups>;
  allow_shared(backproject<groups>, shared);
  const dim3 tiles(blocks_for(target.slices.columns, tile_side), blocks_for(target.slices.lines, tile_side));
  launch(backproject<groups>, {tiles, block_threads, shared}, stream, lines, scales, target);
}

}  // namespace

bool projects_in_halves() { return has_tensor_cores(pack); }

Bytes half_backprojection_scratch(std::size_t angles, std::size_t kept, std::size_t slices) {
  return HalfScales::bytes(most_half_slices) + bytes_for<HalfStack>(angles * groups_for(slices) * kept);
}

void backproject_in_halves(DetectorLines lines, const BackprojectedSlices& target, Arena scratch,
                           Stream& stream) {
  for (std::size_t first = 0; first < target.slices.slices; first += most_half_slices) {
    BackprojectedSlices some = target;
    some.slices = target.slices.slices_in(Range{0, target.slices.slices}.piece(first, most_half_slices));
    const std::size_t groups = groups_for(some.slices.slices);
    Arena memory = scratch;
    const HalfScales scales({lines.data, some.slices.slices, (lines.angles + lines.pairing) >> lines.pairing,
                             lines.kept << lines.pairing, lines.slice_stride, lines.length << lines.pairing},
                            memory, stream);
    HalfStack* const packed = memory.take<HalfStack>(lines.angles * groups * lines.kept).data();
    launch(
        pack,
        {{lines.angles, blocks_for(lines.kept, block_threads), static_cast<unsigned>(groups)}, block_threads},
        stream, lines, scales, packed);
    (groups == 2   ? launch_tiles<2>
     : groups == 4 ? launch_tiles<4>
                   : launch_tiles<8>)({reinterpret_cast<const uint4*>(packed), lines.projections,
                                       static_cast<int>(lines.angles), static_cast<int>(lines.kept)},
                                      scales, some, stream);
    lines.data += most_half_slices * lines.slice_stride;
  }
}

}  // namespace sinoflow::inline kernels
