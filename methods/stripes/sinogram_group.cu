#include <algorithm>
#include <bit>
#include <cfloat>

#include "methods/stripes/sinogram_group.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned tile_side = 32;
constexpr unsigned tile_passes = 8;

/// A stack of matrices, each with its lines one after the other.
template <class T>
struct Matrices {
  T* data;
  /// From one to the next, in values.
  std::size_t stride;
};

__device__ __forceinline__ float made_finite(float value) {
  return value != value ? 0.0F : fminf(fmaxf(value, -FLT_MAX), FLT_MAX);
}

/// `from` has `height` lines of `width`. Through a tile of shared memory, both sides move in whole lines.
template <class In, class Out>
__global__ void __launch_bounds__(tile_side* tile_side / tile_passes)
    transpose(const Matrices<const In> from, const Matrices<Out> to, const std::size_t height,
              const std::size_t width, const bool finite) {
  __shared__ float tile[tile_side][tile_side + 1];  // The gap puts a column's values in different banks.
  const auto tiles_across = static_cast<unsigned>(divide_up(width, tile_side));
  const std::size_t left = std::size_t{blockIdx.x % tiles_across} * tile_side;
  const std::size_t top = std::size_t{blockIdx.x / tiles_across} * tile_side;

  const In* const source = from.data + blockIdx.y * from.stride;
#pragma unroll
  for (unsigned pass = 0; pass < tile_passes; ++pass) {
    const unsigned line = threadIdx.y * tile_passes + pass;
    if (top + line < height && left + threadIdx.x < width) {
      tile[line][threadIdx.x] = __ldg(source + (top + line) * width + left + threadIdx.x);
    }
  }
  __syncthreads();

  Out* const target = to.data + blockIdx.y * to.stride;
#pragma unroll
  for (unsigned pass = 0; pass < tile_passes; ++pass) {
    const unsigned line = threadIdx.y * tile_passes + pass;
    if (left + line < width && top + threadIdx.x < height) {
      const float value = tile[threadIdx.x][line];
      target[(left + line) * height + top + threadIdx.x] =
          static_cast<Out>(finite ? made_finite(value) : value);
    }
  }
}

template <class In, class Out>
void queue_transpose(Matrices<const In> from, Matrices<Out> to, std::size_t count, std::size_t height,
                     std::size_t width, bool finite, Stream& stream) {
  const dim3 grid(blocks_for(height, tile_side) * blocks_for(width, tile_side), static_cast<unsigned>(count));
  launch(transpose<In, Out>, {grid, dim3(tile_side, tile_side / tile_passes)}, stream, from, to, height,
         width, finite);
}

constexpr unsigned scatter_threads = 256;

/// A block takes a column. If `staged`, the scattered writes go to shared memory, and leave it in order.
__global__ void __launch_bounds__(scatter_threads)
    scatter_to_origins(const float* ranked, const Columns columns, const bool staged) {
  const std::size_t start = blockIdx.x * columns.length;
  const auto length = static_cast<unsigned>(columns.length);
  float* const unsorted = staged ? dynamic_shared<float>() : columns.values + start;
#pragma unroll 4
  for (unsigned rank = threadIdx.x; rank < length; rank += scatter_threads) {
    unsorted[__ldg(columns.origins + start + rank)] = __ldg(ranked + start + rank);
  }
  if (!staged) return;
  __syncthreads();
  for (unsigned angle = threadIdx.x; angle < length; angle += scatter_threads) {
    columns.values[start + angle] = unsorted[angle];
  }
}

}  // namespace

std::size_t SinogramGroup::best_size(const Shape& shape) {
  constexpr std::size_t enough_values = std::size_t{20} << 20U;
  constexpr std::size_t largest_batch = 16;
  return std::bit_floor(
      std::clamp<std::size_t>(enough_values / (shape.angles * shape.columns), 1, largest_batch));
}

Bytes SinogramGroup::bytes(const Shape& shape) {
  return 2 * bytes_for<float>(shape.voxels()) + bytes_for<std::uint32_t>(shape.voxels());
}

SinogramGroup::SinogramGroup(const Shape& sinograms, Arena& memory)
    : shape(sinograms),
      columns{memory.take<float>(shape.voxels()).data(), memory.take<std::uint32_t>(shape.voxels()).data(),
              shape.angles, shape.rows * shape.columns},
      medians(memory.take<float>(shape.voxels()).data()) {}

void SinogramGroup::load(const ConstBlock& block, Stream& stream) const {
  const auto load_from = [&]<class T>(const View<const T>& view) {
    queue_transpose<T, float>({view.data, view.row_stride}, {columns.values, shape.angles * shape.columns},
                              shape.rows, shape.angles, shape.columns, false, stream);
  };
  block.dtype == DType::u16 ? load_from(block.view<std::uint16_t>()) : load_from(block.view<float>());
}

void SinogramGroup::unsort(Stream& stream) const {
  const Bytes column_bytes = shape.angles * sizeof(float);
  const bool staged = column_bytes <= most_shared_bytes;
  launch(scatter_to_origins, {blocks_for(columns.count, 1), scatter_threads, staged ? column_bytes : 0},
         stream, medians, columns, staged);
}

void SinogramGroup::store(const Block& block, NonFinite non_finite, Stream& stream) const {
  const auto store_to = [&]<class T>(const View<T>& view) {
    queue_transpose<float, T>({columns.values, shape.angles * shape.columns}, {view.data, view.row_stride},
                              shape.rows, shape.columns, shape.angles, non_finite == NonFinite::replace,
                              stream);
  };
  block.dtype == DType::u16 ? store_to(block.view<std::uint16_t>()) : store_to(block.view<float>());
}

}  // namespace sinoflow::methods
