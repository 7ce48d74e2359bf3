// The medians across sorted columns. The threads of a block take neighbouring ranks of one tile of columns,
// so that every load and store is coalesced.
#include "kernels/median/network.cuh"
#include "kernels/sort/sliding_network.hpp"
#include "kernels/sort/tile.hpp"
#include "methods/stripes/sinogram_group.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned threads = 128;
/// Given no least number of blocks on a multiprocessor, the compiler spills registers to fit in one more.
constexpr unsigned least_blocks = 4;

/// What one thread works on.
struct RankStrip {
  /// Of its sinogram.
  const float* sorted;
  float* medians;
  std::size_t rank;
  Range columns;
};

struct SmoothingTask {
  const float* sorted;
  float* medians;
  Shape shape;

  Launch strips(std::size_t width) const {
    const unsigned tiles = blocks_for(shape.angles, threads) * blocks_for(shape.columns, width);
    return {dim3(tiles, static_cast<unsigned>(shape.rows)), threads};
  }

  /// Its rank may lie past the last.
  __device__ RankStrip strip(std::size_t width) const {
    const auto rank_tiles = static_cast<unsigned>(divide_up(shape.angles, threads));
    const std::size_t start = blockIdx.y * shape.angles * shape.columns;
    return {sorted + start, medians + start, std::size_t{blockIdx.x % rank_tiles} * threads + threadIdx.x,
            Range{0, shape.columns}.piece(blockIdx.x / rank_tiles * width, width)};
  }
};

template <std::size_t size>
struct TileMedians : InRegisters<tile_median_network<size>> {};

/// The default sizes are worth the host's network, in which neighbouring windows share most of their work.
template <std::size_t size>
__global__ void __launch_bounds__(threads, least_blocks) slide_network(const SmoothingTask task) {
  constexpr unsigned inputs = size + tile_columns - 1;
  static_assert(inputs <= threads);
  __shared__ std::size_t starts[inputs];
  const RankStrip strip = task.strip(tile_columns);
  if (threadIdx.x < inputs) {
    starts[threadIdx.x] = task.shape.angles * neighbour(strip.columns.begin + threadIdx.x, first_offset(size),
                                                        task.shape.columns, Border::symmetric);
  }
  __syncthreads();
  if (strip.rank >= task.shape.angles) return;

  int keys[inputs];
#pragma unroll
  for (unsigned index = 0; index < inputs; ++index) {
    keys[index] = to_key(__ldg(strip.sorted + strip.rank + starts[index]));
  }
  TileMedians<size>::run(keys, keys);
  float* const medians = strip.medians + strip.columns.begin * task.shape.angles + strip.rank;
#pragma unroll
  for (unsigned index = 0; index < tile_columns; ++index) {
    if (index < strip.columns.size()) medians[index * task.shape.angles] = from_key<float>(keys[index]);
  }
}

constexpr std::size_t long_strip = 64;

/// Any size: one pass over each window but a strip's first.
__global__ void __launch_bounds__(threads, least_blocks)
    slide_by_counting(const SmoothingTask task, const unsigned size) {
  const RankStrip strip = task.strip(long_strip);
  if (strip.rank >= task.shape.angles) return;
  const StridedLine<float> line{strip.sorted + strip.rank, task.shape.columns, task.shape.angles};
  int median = 0;
  for (std::size_t x = strip.columns.begin; x < strip.columns.end; ++x) {
    const auto keys = [&](auto visit) {
      line.visit_run(x, first_offset(size), size, Border::symmetric, visit);
    };
    median = x == strip.columns.begin ? median_of(keys, size) : median_after(median, keys, size);
    strip.medians[x * task.shape.angles + strip.rank] = from_key<float>(median);
  }
}

__global__ void __launch_bounds__(threads, least_blocks)
    smooth_squares(const SmoothingTask task, const unsigned side) {
  const RankStrip strip = task.strip(1);
  if (strip.rank >= task.shape.angles) return;
  const auto keys = [&](auto visit) {
    for (unsigned step = 0; step < side; ++step) {
      const std::size_t x =
          neighbour(strip.columns.begin + step, first_offset(side), task.shape.columns, Border::symmetric);
      const StridedLine<float> column{strip.sorted + x * task.shape.angles, task.shape.angles};
      column.visit_run(strip.rank, first_offset(side), side, Border::symmetric, visit);
    }
  };
  strip.medians[strip.columns.begin * task.shape.angles + strip.rank] =
      from_key<float>(median_of(keys, side * side));
}

}  // namespace

void SinogramGroup::smooth(RankWindow window, Stream& stream) const {
  const SmoothingTask task{columns.values, medians, shape};
  const auto size = static_cast<unsigned>(window.size);
  if (window.dimensions == 2) return launch(smooth_squares, task.strips(1), stream, task, size);
  switch (size) {
    case 11: return launch(slide_network<11>, task.strips(tile_columns), stream, task);
    case 21: return launch(slide_network<21>, task.strips(tile_columns), stream, task);
    case 61: return launch(slide_network<61>, task.strips(tile_columns), stream, task);
    default: return launch(slide_by_counting, task.strips(long_strip), stream, task, size);
  }
}

}  // namespace sinoflow::methods
