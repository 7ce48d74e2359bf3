// Gridding as a gather, so that there are no atomics and each cell takes its samples in one order.
//
// A thread owns a *quad* of 2 x 2 cells in up to four slices, which share its loads and weights. There is no
// stored plan: the rays are sorted by direction, so those that pass a quad are a run, and the bins of a ray
// that lie within reach follow from four multiplications. Near the origin a quad sees a great many rays, so
// there a whole warp shares each quad, and those blocks start first.
#include <cmath>
#include <numeric>

#include "kernels/projectors/slice_groups.cuh"
#include "methods/reconstruct/gridding.cuh"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::methods {
namespace {

constexpr unsigned block_threads = 128;
/// Left to itself, the compiler spills in order to fit more.
constexpr unsigned resident_blocks = 6;
constexpr unsigned block_warps = block_threads / warp_size;
/// In quads. A warp's are close together, so that its lanes have equally much to do, on the same rays.
constexpr unsigned tile_side = 8;
constexpr unsigned block_tiles = block_threads / (tile_side * tile_side);

/// So many that a run of sectors holds hardly a ray too many.
unsigned sectors_for(std::size_t rays) { return static_cast<unsigned>(4 * rays); }

/// The sectors divide the half plane of positive `across`, in order of direction.
SINOFLOW_HOST_AND_DEVICE unsigned sector_of(float across, float down, unsigned sectors) {
  const float share = 0.5F + 0.5F * down / (across + fabsf(down));
  const auto sector = static_cast<unsigned>(share * static_cast<float>(sectors));
  return sector < sectors ? sector : sectors - 1;
}

struct Rays {
  const RaySteps* steps;
  /// For each sector, and one more.
  const unsigned* first_of_sector;
  unsigned sectors;
  unsigned bins;
};

/// Frequencies run from 0 to `half_across`, and from `-half_down` to `half_down - 1`.
struct HalfGrids {
  float2* data;
  std::size_t stride;
  unsigned slices;
  int half_across;
  int half_down;
};

/// The core, where rays are dense, has the cells below `core_across` and in [-core_down, core_down).
struct Shares {
  int core_across;
  int core_down;
  unsigned core_blocks;
  /// Of the other blocks, in a row.
  unsigned blocks_across;
};

template <unsigned taps, unsigned depth>
class Quad {
 public:
  /// At the frequency of its first cell. Of the rays that pass, it takes every `ray_stride`th from number
  /// `first_ray` on.
  __device__ Quad(int across, int down, unsigned first_ray, unsigned ray_stride)
      : across_(across), down_(down), first_ray_(first_ray), ray_stride_(ray_stride) {}

  /// The grid is periodic, and each sample has its conjugate opposite. So besides its own place, a quad has
  /// three more at which it may meet samples, if it is near an edge of the half grid.
  __device__ __forceinline__ void gather(const Rays& rays, const Stack<float2, depth>* __restrict__ samples,
                                         const GriddingWindow& window, const HalfGrids& grids) {
    const int other_across = 2 * across_ < grids.half_across ? across_ : across_ - 2 * grids.half_across;
    const int other_down = down_ < 0 ? down_ + 2 * grids.half_down : down_ - 2 * grids.half_down;
#pragma unroll 1
    for (unsigned place = 0; place < 4; ++place) {
      if (place == 2) conjugate();
      const bool is_opposite = place < 2;
      const int across = is_opposite ? other_across : across_;
      const int down = place % 2 == 0 ? other_down : down_;
      const int sign = is_opposite ? -1 : 1;
      // Its middle, in half cells.
      const int middle_across = sign * (2 * across + 1);
      const int middle_down = sign * (2 * down + 1);
      constexpr int width = taps + 1;
      if (middle_across + width <= 0 || middle_across - width >= 2 * grids.half_across ||
          abs(middle_down) - width >= 2 * grids.half_down) {
        continue;
      }
      add_rays(rays, samples, window, 0.5F * static_cast<float>(middle_across),
               0.5F * static_cast<float>(middle_down), 0.5F * static_cast<float>(sign));
    }
  }

  /// Leaves the sums of a whole warp in its first lane.
  __device__ __forceinline__ void add_up_warp() {
#pragma unroll 1
    for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
      for_each_sum([&](float2& sum, unsigned, unsigned) {
        sum.x += __shfl_down_sync(whole_warp, sum.x, distance);
        sum.y += __shfl_down_sync(whole_warp, sum.y, distance);
      });
    }
  }

  __device__ __forceinline__ void store(const HalfGrids& grids) {
    const std::size_t row_stride = grids.half_across + 1;
    float2* const first =
        grids.data + (down_ < 0 ? down_ + 2 * grids.half_down : down_) * row_stride + across_;
    for_each_sum([&](const float2& sum, unsigned cell, unsigned slice) {
      if (slice >= grids.slices || (cell % 2 == 1 && across_ == grids.half_across)) return;
      first[slice * grids.stride + cell / 2 * row_stride + cell % 2] = sum;
    });
  }

 private:
  template <class Action>
  __device__ __forceinline__ void for_each_sum(const Action& action) {
#pragma unroll
    for (unsigned n = 0; n < 4 * depth; ++n) action(sums_[n / depth][n % depth], n / depth, n % depth);
  }

  __device__ __forceinline__ void conjugate() {
    for_each_sum([](float2& sum, unsigned, unsigned) { sum.y = -sum.y; });
  }

  /// For the quad with its middle at (`across`, `down`), and its second cells `to_second` from there.
  __device__ __forceinline__ void add_rays(const Rays& rays, const Stack<float2, depth>* __restrict__ samples,
                                           const GriddingWindow& window, float across, float down,
                                           float to_second) {
    constexpr float reach = (taps + 1) / 2.0F;
    const float left = fmaxf(across - reach, 0.0F);
    const float right = across + reach;
    const float low = down - reach;
    const float high = down + reach;
    const unsigned begin = __ldg(rays.first_of_sector + sector_of(low < 0 ? left : right, low, rays.sectors));
    const unsigned end =
        __ldg(rays.first_of_sector + sector_of(high > 0 ? left : right, high, rays.sectors) + 1);

    for (unsigned ray = begin + first_ray_; ray < end; ray += ray_stride_) {
      const RaySteps steps = rays.steps[ray];
      const float at_low = low * steps.bins_per_down;
      const float at_high = high * steps.bins_per_down;
      const float entry = ceilf(fmaxf(left * steps.bins_per_across, fminf(at_low, at_high)));
      const float exit = fminf(fminf(right * steps.bins_per_across, fmaxf(at_low, at_high)),
                               static_cast<float>(rays.bins - 1));
      if (entry > exit) continue;

      const Stack<float2, depth>* sample =
          samples + std::size_t{ray} * rays.bins + static_cast<unsigned>(entry);
#pragma unroll 1
      for (float bin = entry; bin <= exit; bin += 1, ++sample) {  // NOLINT(*-float-loop-counter): exact.
        const Stack<float2, depth> values = *sample;
        const float x = fmaf(bin, steps.across, -across);
        const float y = fmaf(bin, steps.down, -down);
        const float columns[2] = {gridding_weight<taps>(window, x + to_second),
                                  gridding_weight<taps>(window, x - to_second)};
        const float rows[2] = {gridding_weight<taps>(window, y + to_second),
                               gridding_weight<taps>(window, y - to_second)};
        for_each_sum([&](float2& sum, unsigned cell, unsigned slice) {
          const float share = rows[cell / 2] * columns[cell % 2];
          sum.x = fmaf(values.of[slice].x, share, sum.x);
          sum.y = fmaf(values.of[slice].y, share, sum.y);
        });
      }
    }
  }

  int across_;
  int down_;
  unsigned first_ray_;
  unsigned ray_stride_;
  float2 sums_[4][depth] = {};
};

template <unsigned taps, unsigned depth>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    gather_cells(Rays rays, const Stack<float2, depth>* __restrict__ samples, GriddingWindow window,
                 Shares shares, HalfGrids grids) {
  const bool is_core = blockIdx.x < shares.core_blocks;
  int across = 0;
  int down = 0;
  if (is_core) {
    const unsigned quad = blockIdx.x * block_warps + threadIdx.x / warp_size;
    across = 2 * static_cast<int>(quad / shares.core_down);
    down = 2 * static_cast<int>(quad % shares.core_down) - shares.core_down;
  } else {
    const unsigned block = blockIdx.x - shares.core_blocks;
    const unsigned tile = block % shares.blocks_across * block_tiles + threadIdx.x / (tile_side * tile_side);
    across = 2 * static_cast<int>(tile * tile_side + threadIdx.x % tile_side);
    down =
        2 * static_cast<int>(block / shares.blocks_across * tile_side + threadIdx.x / tile_side % tile_side) -
        grids.half_down;
    if (across > grids.half_across) return;
    if (across < shares.core_across && -shares.core_down <= down && down < shares.core_down) return;
  }

  const unsigned first_ray = is_core ? threadIdx.x % warp_size : 0;
  Quad<taps, depth> quad(across, down, first_ray, is_core ? warp_size : 1);
  quad.gather(rays, samples, window, grids);
  if (is_core) quad.add_up_warp();
  if (first_ray == 0) quad.store(grids);
}

/// About 3 / r of evenly spread rays pass a quad at r cells from the origin. So the core ends where each
/// lane of a warp would have three, and no thread outside it has more than about a hundred.
Shares shares_for(const FourierSpec& spec) {
  const std::size_t radius = round_up(divide_up(spec.angles.size(), warp_size), block_warps);
  const std::size_t across = std::min(radius, spec.across.cells / 2);
  const std::size_t down = std::min(radius, spec.down.cells / 2);
  return {.core_across = static_cast<int>(across),
          .core_down = static_cast<int>(down),
          .core_blocks = blocks_for(across / 2 * down, block_warps),
          .blocks_across = blocks_for(spec.across.cells / 4 + 1, std::size_t{block_tiles} * tile_side)};
}

RaySteps steps_of(const Ray& ray) {
  const float down = ray.cells_per_bin;
  return {ray.rows_per_bin, down, ray.bins_per_row,
          std::copysign(1 / std::max(std::abs(down), 1e-20F), down)};
}

}  // namespace

Bytes Gridding::table_bytes(const FourierSpec& spec) {
  const std::size_t rays = spec.angles.size();
  return bytes_for<RayPlace>(rays) + bytes_for<RaySteps>(rays) + bytes_for<unsigned>(sectors_for(rays) + 1);
}

Gridding::Gridding(const FourierSpec& spec, Arena& tables, DeviceContext& context) : spec_(spec) {
  const auto count = static_cast<unsigned>(spec.angles.size());
  const unsigned sectors = sectors_for(count);
  const auto sector = [&](const RaySteps& steps) { return sector_of(steps.across, steps.down, sectors); };

  // A counting sort, which fills each sector from its end.
  std::vector<unsigned> first_rays(sectors + 1);
  for (unsigned angle = 0; angle < count; ++angle) ++first_rays[sector(steps_of(spec.ray(angle)))];
  std::partial_sum(first_rays.begin(), first_rays.end(), first_rays.begin());
  std::vector<RayPlace> places(count);
  std::vector<RaySteps> rays(count);
  for (unsigned angle = 0; angle < count; ++angle) {
    const RaySteps steps = steps_of(spec.ray(angle));
    places[angle] = {--first_rays[sector(steps)], spec.turn(angle)};
    rays[places[angle].ray] = steps;
  }

  places_ = context.upload(tables, places);
  rays_ = context.upload(tables, rays);
  first_rays_ = context.upload(tables, first_rays);
}

void Gridding::gather(const float2* samples, std::size_t slices, float2* grids, std::size_t grid_stride,
                      Stream& stream) const {
  const Rays rays{rays_, first_rays_, sectors_for(spec_.angles.size()), static_cast<unsigned>(spec_.bins())};
  const HalfGrids halves{grids, grid_stride, static_cast<unsigned>(slices),
                         static_cast<int>(spec_.across.cells / 2), static_cast<int>(spec_.down.cells / 2)};
  const Shares shares = shares_for(spec_);
  const unsigned blocks =
      shares.core_blocks + shares.blocks_across * blocks_for(spec_.down.cells / 2, tile_side);
  with_depth(slices, [&](auto constant) {
    constexpr unsigned depth = decltype(constant)::value;
    const auto kernel = spec_.window.taps == GriddingWindow::narrow
                            ? gather_cells<GriddingWindow::narrow, depth>
                            : gather_cells<GriddingWindow::wide, depth>;
    launch(kernel, {blocks, block_threads}, stream, rays,
           reinterpret_cast<const Stack<float2, depth>*>(samples), spec_.window, shares, halves);
  });
}

}  // namespace sinoflow::methods
