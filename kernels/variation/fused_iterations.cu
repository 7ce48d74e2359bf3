// Several iterations in one pass over memory. A block takes 64 columns of all slices, and walks down the
// lines. Each iteration lags behind the one before, in registers. Neighbours across columns come by shuffles,
// and across slices through shared memory. The outer columns, and the first lines of a walk, are those of
// another block.
#include <algorithm>

#include "kernels/variation/fused_iterations.cuh"
#include "kernels/variation/variation_schemes.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {
namespace {

/// How far the iterations of a pass reach.
constexpr int rim = 4;
constexpr int kept_columns = 2 * warp_size - 2 * rim;
constexpr int most_warps = 16;

/// In lines. The first line of a mirrored flux needs that of the second, so it lags by one more.
template <class Scheme>
constexpr int lag = Scheme::mirrors_flux ? 2 : 1;
template <class Scheme>
constexpr int levels = rim / lag<Scheme>;

/// A thread's values of one line: voxel n is in its column `n % 2` and slice `n / 2`.
struct alignas(16) Quad {
  float of[4];
};

struct Place {
  /// On a mirrored axis.
  __device__ float ahead(float before, float here, float after) const {
    return (is_last ? (is_first ? here : before) : after) - here;
  }
  __device__ float behind(float before, float here, float after) const {
    return here - (is_first ? (is_last ? here : after) : before);
  }
  /// The flux into a voxel.
  template <class Scheme>
  __device__ float inflow(float before, float after) const {
    return is_first ? (Scheme::mirrors_flux && !is_last ? after : 0) : before;
  }

  bool is_first;
  bool is_last;
};

__device__ Place place_in(int index, int length) { return {index == 0, index + 1 == length}; }

struct Walk {
  const float* data;
  const float* estimate;
  Axes<const float*> flux;
  float* next_estimate;
  Axes<float*> next_flux;
  std::size_t slice_stride;
  unsigned line_stride;
  int slices;
  int lines;
  int columns;
  int width;
  int kept_lines;
  int iterations;
};

/// What an iteration has of the lines so far.
struct Level {
  Quad here;
  Axes<Quad> flux;
  // Where the flux is mirrored.
  Quad above;
  Quad divergence;
};

template <class Scheme>
__global__ void __launch_bounds__(most_warps* warp_size, 1) walk_lines(Scheme scheme, Walk walk) {
  constexpr int depth = levels<Scheme>;
  constexpr int shared_warps = Scheme::couples_slices ? most_warps : 1;
  __shared__ Quad estimates[depth][shared_warps][warp_size];
  __shared__ float2 last_fluxes[2][shared_warps][warp_size];
  const auto lane = static_cast<int>(threadIdx.x);
  const auto warp = static_cast<int>(threadIdx.y);
  const int column = static_cast<int>(blockIdx.x) * kept_columns - rim + 2 * lane;
  const int top = static_cast<int>(blockIdx.y) * walk.kept_lines;
  const int end = min(top + walk.kept_lines, walk.lines);
  const int in_box = (column + rim * walk.width) % walk.width;
  const Place columns[2] = {place_in(in_box, walk.width), place_in(in_box + 1, walk.width)};
  const Place slices[2] = {place_in(2 * warp, walk.slices), place_in(2 * warp + 1, walk.slices)};
  const auto exists = [&](int n) {
    return column >= 0 && column + n % 2 < walk.columns && 2 * warp + n / 2 < walk.slices;
  };
  const auto offset = [&](int line, int n) {
    return (2 * warp + n / 2) * walk.slice_stride + std::size_t{walk.line_stride} * line + column + n % 2;
  };
  const auto load = [&](const float* field, int line) {
    Quad values;
    const bool has_line = field != nullptr && line >= 0 && line < walk.lines;
#pragma unroll
    for (int n = 0; n < 4; ++n) values.of[n] = has_line && exists(n) ? __ldg(field + offset(line, n)) : 0;
    return values;
  };

  Level states[depth] = {};
  // The other schemes look up only from the last line, which one iteration reaches at a time. That is too
  // seldom for registers.
  __shared__ Quad last_but_one[Scheme::mirrors_flux ? 1 : most_warps][warp_size];
  for (int line = top - rim - 1; line < end + rim - 1; ++line) {
    Quad below = load(walk.estimate, line + 1);
    Axes<Quad> old{};
    if constexpr (Scheme::carries_flux) {
      if constexpr (Scheme::couples_slices) old.slices = load(walk.flux.slices, line);
      old.lines = load(walk.flux.lines, line);
      old.columns = load(walk.flux.columns, line);
    }
    if constexpr (Scheme::couples_slices) {
#pragma unroll
      for (int k = 0; k < depth; ++k) estimates[k][warp][lane] = states[k].here;
      __syncthreads();
    }

#pragma unroll
    for (int k = 0; k < depth; ++k) {
      Level& level = states[k];
      const int own_line = line - k * lag<Scheme>;
      const Place lines = place_in(own_line, walk.lines);
      const float(&u)[4] = level.here.of;
      Quad above = Scheme::mirrors_flux ? level.above : below;
      if constexpr (!Scheme::mirrors_flux) {
        if (lines.is_last && !lines.is_first) above = last_but_one[warp][lane];
        if (own_line + 2 == walk.lines) last_but_one[warp][lane] = level.here;
      }
      // It then computes as the others do, and drops the result: a branch would keep the four voxels apart.
      const bool is_idle = k >= walk.iterations;
      Axes<Quad> made;
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        const float left = n % 2 == 1 ? u[n ^ 1] : __shfl_up_sync(whole_warp, u[n ^ 1], 1);
        const float right = n % 2 == 0 ? u[n ^ 1] : __shfl_down_sync(whole_warp, u[n ^ 1], 1);
        Axes<float> ahead{0, lines.ahead(above.of[n], u[n], below.of[n]),
                          columns[n % 2].ahead(left, u[n], right)};
        Axes<float> behind{0, lines.behind(above.of[n], u[n], below.of[n]),
                           columns[n % 2].behind(left, u[n], right)};
        if constexpr (Scheme::couples_slices) {
          const float before = n >= 2 ? u[n ^ 2] : estimates[k][max(warp - 1, 0)][lane].of[n ^ 2];
          const float after = n < 2 ? u[n ^ 2] : estimates[k][min(warp + 1, most_warps - 1)][lane].of[n ^ 2];
          ahead.slices = slices[n / 2].ahead(before, u[n], after);
          behind.slices = slices[n / 2].behind(before, u[n], after);
        }
        const Axes<float> flux = scheme.template flux<OneLane>(
            ahead, behind, {old.slices.of[n], old.lines.of[n], old.columns.of[n]});
        made.slices.of[n] = is_idle ? old.slices.of[n] : flux.slices;
        made.lines.of[n] = is_idle ? old.lines.of[n] : flux.lines;
        made.columns.of[n] = is_idle ? old.columns.of[n] : flux.columns;
      }
      float2 from_warp_before{};
      if constexpr (Scheme::couples_slices) {
        last_fluxes[k % 2][warp][lane] = make_float2(made.slices.of[2], made.slices.of[3]);
        __syncthreads();
        from_warp_before = last_fluxes[k % 2][max(warp - 1, 0)][lane];
      }

      const Quad data = load(walk.data, own_line + 1 - lag<Scheme>);
      Quad result = Scheme::mirrors_flux ? above : level.here;
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        const float beside = made.columns.of[n ^ 1];
        const float left = n % 2 == 1 ? beside : __shfl_up_sync(whole_warp, beside, 1);
        float divergence = (made.lines.of[n] - (lines.is_first ? 0 : level.flux.lines.of[n])) +
                           (made.columns.of[n] - columns[n % 2].template inflow<Scheme>(left, beside));
        if constexpr (Scheme::couples_slices) {
          const float other = made.slices.of[n ^ 2];
          const float before = n >= 2 ? other : n == 0 ? from_warp_before.x : from_warp_before.y;
          divergence += made.slices.of[n] - slices[n / 2].template inflow<Scheme>(before, other);
        }
        if constexpr (Scheme::mirrors_flux) {
          const float of_own_line = divergence;
          divergence = level.divergence.of[n] - (own_line == 1 && walk.lines > 1 ? made.lines.of[n] : 0);
          level.divergence.of[n] = of_own_line;
        }
        const float estimate = scheme.template estimate<OneLane>(result.of[n], data.of[n], divergence);
        result.of[n] = is_idle ? result.of[n] : estimate;
      }
      old = level.flux;
      level.flux = made;
      level.above = level.here;
      level.here = below;
      below = result;
    }

    const int done = line - rim + 1;
    if (done < top || lane < rim / 2 || lane >= static_cast<int>(warp_size) - rim / 2) continue;
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      if (!exists(n)) continue;
      walk.next_estimate[offset(done, n)] = below.of[n];
      if constexpr (Scheme::carries_flux) {
        const Axes<Quad>& flux = states[depth - 1].flux;
        if constexpr (Scheme::couples_slices) walk.next_flux.slices[offset(done, n)] = flux.slices.of[n];
        walk.next_flux.lines[offset(done, n)] = flux.lines.of[n];
        walk.next_flux.columns[offset(done, n)] = flux.columns.of[n];
      }
    }
  }
}

/// As many walks as the card runs at once, unless they would be mostly rim. The bits do not depend on it.
std::size_t kept_lines(const ConstPlanes& data) {
  const std::size_t resident = multiprocessors() * (most_warps / divide_up(data.slices, 2));
  const std::size_t walks = std::max<std::size_t>(resident / divide_up(data.columns, kept_columns), 1);
  return std::max<std::size_t>(divide_up(data.lines, walks), std::size_t{8} * rim);
}

}  // namespace

std::size_t least_passes(const Variation& variation) {
  std::size_t passes = 0;
  with_scheme(variation,
              [&]<class Scheme>(Scheme) { passes = divide_up(variation.iterations, levels<Scheme>); });
  return passes;
}

void iterate_in_one_pass(const Variation& variation, const VariationPass& pass, Stream& stream) {
  const ConstPlanes& data = pass.data;
  const Walk walk{
      .data = data.data,
      .estimate = pass.from.estimate.data,
      .flux = {pass.from.flux.slices.data, pass.from.flux.lines.data, pass.from.flux.columns.data},
      .next_estimate = pass.to.estimate.data,
      .next_flux = {pass.to.flux.slices.data, pass.to.flux.lines.data, pass.to.flux.columns.data},
      .slice_stride = data.slice_stride,
      .line_stride = static_cast<unsigned>(data.line_stride),
      .slices = static_cast<int>(data.slices),
      .lines = static_cast<int>(data.lines),
      .columns = static_cast<int>(data.columns),
      .width = static_cast<int>(pass.width),
      .kept_lines = static_cast<int>(kept_lines(data)),
      .iterations = static_cast<int>(pass.iterations)};
  const Launch shape{{blocks_for(data.columns, kept_columns), blocks_for(data.lines, walk.kept_lines)},
                     {warp_size, blocks_for(data.slices, 2)}};
  with_scheme(variation,
              [&]<class Scheme>(Scheme scheme) { launch(walk_lines<Scheme>, shape, stream, scheme, walk); });
}

}  // namespace sinoflow::inline kernels
