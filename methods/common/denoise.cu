#include <utility>

#include "kernels/simd/value_maths.hpp"
#include "kernels/variation/fused_iterations.cuh"
#include "methods/common/denoise.cuh"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {
namespace {

/// So many bricks side by side fill a large card.
constexpr std::size_t most_bricks = 5;
constexpr unsigned copying_threads = 160;
static_assert(Bricks::widest <= copying_threads);

std::size_t bricks_at_once(const Bricks& bricks) {
  return divide_up(bricks.count(), divide_up(bricks.count(), most_bricks));
}

/// The blocks are by line, slice and brick.
__global__ void load_bricks(ConstPlanes slab, Bricks bricks, std::size_t first, Planes field) {
  if (threadIdx.x >= bricks.width()) return;
  const float value = slab(blockIdx.y, blockIdx.x, bricks.first_column(first + blockIdx.z) + threadIdx.x);
  field(blockIdx.y, blockIdx.x, blockIdx.z * bricks.width() + threadIdx.x) = finite_or_zero<OneLane>(value);
}

__global__ void store_bricks(ConstPlanes field, Bricks bricks, std::size_t first, Planes slab) {
  const std::size_t brick = first + blockIdx.z;
  const std::size_t column = bricks.first_column(brick) + threadIdx.x;
  if (column < bricks.first_kept(brick) || column >= bricks.first_kept(brick + 1)) return;
  slab(blockIdx.y, blockIdx.x, column) =
      field(blockIdx.y, blockIdx.x, blockIdx.z * bricks.width() + threadIdx.x);
}

Launch over_bricks(const ConstPlanes& slab, Range bricks) {
  return {{static_cast<unsigned>(slab.lines), static_cast<unsigned>(slab.slices),
           static_cast<unsigned>(bricks.size())},
          copying_threads};
}

}  // namespace

Bytes device_denoising_scratch(const VoxelExtent& slab) {
  const Bricks bricks{slab};
  return 9 * bricks.field_bytes(bricks_at_once(bricks));
}

void denoise_by_variation(const Variation& variation, const NoisySlab& slab, Arena scratch, Stream& stream) {
  const Bricks bricks = slab.bricks();
  const std::size_t at_once = bricks_at_once(bricks);
  const Planes data = bricks.take_field(scratch, at_once);
  const VariationState states[2] = {bricks.take_state(scratch, at_once), bricks.take_state(scratch, at_once)};
  const auto load = [&](std::size_t first) {
    if (first >= bricks.count()) return;
    launch(load_bricks, over_bricks(slab.data, Range{0, bricks.count()}.piece(first, at_once)), stream,
           slab.data, bricks, first, data);
  };
  const std::size_t passes = std::max<std::size_t>(least_passes(variation), 1);

  load(0);
  for (std::size_t first = 0; first < bricks.count(); first += at_once) {
    const Range group = Range{0, bricks.count()}.piece(first, at_once);
    for (std::size_t pass = 0; pass < passes; ++pass) {
      iterate_in_one_pass(variation,
                          {.data = data.columns_in({0, group.size() * bricks.width()}),
                           .width = bricks.width(),
                           .from = pass == 0 ? VariationState{.estimate = data} : states[pass % 2],
                           .to = states[(pass + 1) % 2],
                           .iterations = (variation.iterations + pass) / passes},
                          stream);
    }
    // The next bricks overlap this result.
    load(first + at_once);
    const ConstPlanes kept = states[passes % 2].estimate.slices_in({slab.first_kept, slab.data.slices});
    launch(store_bricks, over_bricks(slab.result, group), stream, kept, bricks, first, slab.result);
  }
}

Bytes planar_smoothing_scratch(PlaneShape shape, std::size_t slices) { return 3 * shape.bytes(slices); }

void smooth_planes(const Variation& variation, const VariationBox& box, Arena scratch, Stream& stream) {
  const auto field = [&] {
    return PlaneShape{box.data.lines, box.data.columns}.take(scratch, box.data.slices);
  };
  const VariationState states[2] = {{box.estimate, box.flux},
                                    {field(), {.lines = field(), .columns = field()}}};
  const std::size_t passes = round_up(least_passes(variation), 2);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    iterate_in_one_pass(variation,
                        {box.data, box.data.columns, states[pass % 2], states[(pass + 1) % 2],
                         (variation.iterations + pass) / passes},
                        stream);
  }
}

}  // namespace sinoflow::methods
