#include "kernels/stripes/roughness.hpp"
#include "methods/stripes/dead_columns.cuh"

namespace sinoflow::cuda {
namespace {

constexpr unsigned threads = 128;
constexpr unsigned bands_at_once = 16;

__device__ __forceinline__ float roughness_from(const float* column, const Shape& shape, std::size_t angle) {
  constexpr std::size_t before = roughness_window / 2;
  const auto magnitude = [](float value) { return fabsf(value); };
  if (angle >= before && angle + roughness_band + before <= shape.angles) {
    // With a constant count the loop is unrolled, and each value is loaded once.
    const float* const first = column + (angle - before) * shape.columns;
    return roughness_of(
        roughness_band, [&](std::size_t line) { return first[line * shape.columns]; }, magnitude);
  }
  const auto extended = [&](std::size_t line) {
    return column[neighbour(angle + line, first_offset(roughness_window), shape.angles, Border::symmetric) *
                  shape.columns];
  };
  return roughness_of(Range{0, shape.angles}.piece(angle, roughness_band).size(), extended, magnitude);
}

/// A warp takes neighbouring columns, and the warps of a block share out their bands.
__global__ void __launch_bounds__(warp_size* bands_at_once, 1)
    measure_roughness(const View<const float> sinograms, const Shape shape, float* roughness) {
  __shared__ double sums[bands_at_once][warp_size];
  const std::size_t x = std::size_t{blockIdx.x} * warp_size + threadIdx.x;
  double sum = 0;
  if (x < shape.columns) {
    const float* const column = sinograms.data + blockIdx.y * sinograms.row_stride + x;
    for (std::size_t angle = threadIdx.y * roughness_band; angle < shape.angles;
         angle += bands_at_once * roughness_band) {
      sum += roughness_from(column, shape, angle);
    }
  }
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || x >= shape.columns) return;
  for (unsigned warp = 1; warp < bands_at_once; ++warp) sum += sums[warp][threadIdx.x];
  roughness[blockIdx.y * shape.columns + x] = canonical(static_cast<float>(sum));
}

__global__ void __launch_bounds__(threads, 1)
    compare_with_neighbours(const float* roughness, const DetectedStripesSpec spec, float* scores) {
  const std::size_t x = std::size_t{blockIdx.x} * threads + threadIdx.x;
  const std::size_t start = blockIdx.y * spec.shape.columns;
  if (x >= spec.shape.columns) return;
  const StridedLine<float> line{roughness + start, spec.shape.columns};
  const auto size = static_cast<unsigned>(spec.wide_size);
  const auto keys = [&](auto visit) {
    line.visit_run(x, first_offset(size), size, Border::symmetric, visit);
  };
  scores[start + x] =
      quotient(roughness[start + x], from_key<float>(median_of(keys, size)), spec.zero_divisor);
}

/// A block takes a column. It reads only columns that no block writes.
__global__ void __launch_bounds__(threads) interpolate(float* values, const Shape shape, const bool* marked) {
  const auto is_gap = [&](std::size_t x) {
    return may_be_gap(x, shape.columns) && marked[blockIdx.y * shape.columns + x];
  };
  if (!is_gap(blockIdx.x)) return;
  std::size_t left = blockIdx.x;
  std::size_t right = blockIdx.x;
  while (is_gap(left)) --left;
  while (is_gap(right)) ++right;
  const Gap gap = Gap::between(left, blockIdx.x, right);
  float* const sinogram = values + blockIdx.y * shape.columns * shape.angles;
  for (std::size_t angle = threadIdx.x; angle < shape.angles; angle += threads) {
    sinogram[gap.column * shape.angles + angle] =
        gap.fill(sinogram[left * shape.angles + angle], sinogram[right * shape.angles + angle]);
  }
}

}  // namespace

void fill_gaps(const SinogramGroup& group, const bool* marked, Stream& stream) {
  const dim3 each_column(blocks_for(group.shape.columns, 1), static_cast<unsigned>(group.shape.rows));
  launch(interpolate, {each_column, threads}, stream, group.columns.values, group.shape, marked);
}

void load_without_dead_columns(const ConstBlock& block, const SinogramGroup& group,
                               const DetectedStripesSpec& spec, const StripeDetector& detector, Arena scratch,
                               Stream& stream) {
  const Shape& shape = group.shape;
  const auto columns_by = [&](std::size_t count) {
    return dim3(blocks_for(shape.columns, count), static_cast<unsigned>(shape.rows));
  };
  float* const roughness = group.medians;  // There are none yet.
  launch(measure_roughness, {columns_by(warp_size), dim3(warp_size, bands_at_once)}, stream,
         block.view<float>(), shape, roughness);
  launch(compare_with_neighbours, {columns_by(threads), threads}, stream, roughness, spec, detector.scores());
  const bool* const marked = detector.detect(spec.snr, scratch, stream);
  group.load(block, stream);
  fill_gaps(group, marked, stream);
}

}  // namespace sinoflow::cuda
