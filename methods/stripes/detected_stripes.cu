// The host's steps in the host's order. What is detected stays on the device, as a flag for each column.
#include <algorithm>

#include "kernels/stripes/detection.cuh"
#include "kernels/stripes/roughness.hpp"
#include "methods/stripes/sinogram_group.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

constexpr unsigned dead_column_threads = 128;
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

__global__ void __launch_bounds__(dead_column_threads, 1)
    compare_with_neighbours(const float* roughness, const DetectedStripesSpec spec, float* scores) {
  const std::size_t x = std::size_t{blockIdx.x} * dead_column_threads + threadIdx.x;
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
__global__ void __launch_bounds__(dead_column_threads)
    interpolate(float* values, const Shape shape, const bool* marked) {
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
  for (std::size_t angle = threadIdx.x; angle < shape.angles; angle += dead_column_threads) {
    sinogram[gap.column * shape.angles + angle] =
        gap.fill(sinogram[left * shape.angles + angle], sinogram[right * shape.angles + angle]);
  }
}

/// Interpolates over the marked columns of a group that is in the order of its angles.
void fill_gaps(const SinogramGroup& group, const bool* marked, Stream& stream) {
  const dim3 each_column(blocks_for(group.shape.columns, 1), static_cast<unsigned>(group.shape.rows));
  launch(interpolate, {each_column, dead_column_threads}, stream, group.columns.values, group.shape, marked);
}

/// Loads a block of float32 into `group`. `scratch` is for the detector.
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
  launch(compare_with_neighbours, {columns_by(dead_column_threads), dead_column_threads}, stream, roughness,
         spec, detector.scores());
  const bool* const marked = detector.detect(spec.snr, scratch, stream);
  group.load(block, stream);
  fill_gaps(group, marked, stream);
}

// In these kernels a block takes a column.
constexpr unsigned threads = 64;

/// The sums are in double precision, as the host's, since the gains differ from 1 in their last few digits.
__global__ void __launch_bounds__(threads)
    measure_gains(const Columns sorted, const float* medians, const Range ranks,
                  const ZeroDivisor zero_divisor, float* gains) {
  const std::size_t start = blockIdx.x * sorted.length;
  double own = 0;
  double usual = 0;
#pragma unroll 4
  for (std::size_t rank = ranks.begin + threadIdx.x; rank < ranks.end; rank += threads) {
    own += sorted.values[start + rank];
    usual += medians[start + rank];
  }
  own = sum_over_block<threads>(own);
  usual = sum_over_block<threads>(usual);
  if (threadIdx.x == 0) gains[blockIdx.x] = static_cast<float>(quotient(own, usual, zero_divisor));
}

__global__ void __launch_bounds__(threads)
    divide_by_gains(const Columns sorted, const float* gains, const ZeroDivisor zero_divisor) {
  float* const values = sorted.values + blockIdx.x * sorted.length;
  const float gain = gains[blockIdx.x];
#pragma unroll 4
  for (std::size_t rank = threadIdx.x; rank < sorted.length; rank += threads) {
    values[rank] = canonical(quotient(values[rank], gain, zero_divisor));
  }
}

__global__ void __launch_bounds__(threads)
    replace_marked(const Columns sorted, const float* medians, const bool* marked) {
  if (!marked[blockIdx.x]) return;
  const std::size_t start = blockIdx.x * sorted.length;
  for (std::size_t rank = threadIdx.x; rank < sorted.length; rank += threads) {
    sorted.values[start + rank] = medians[start + rank];
  }
}

class DeviceDetectedStripes : public DeviceMethod {
 public:
  explicit DeviceDetectedStripes(const DetectedStripesSpec& spec) : spec_(spec) {}

  std::size_t lanes() const override { return SinogramGroup::best_size(spec_.shape); }

  DeviceFootprint footprint(std::size_t batch) const override {
    const Shape group =
        spec_.shape.with_slices(Pattern::sinogram, std::min({batch, spec_.shape.rows, lanes()}));
    return {.scratch = SinogramGroup::bytes(group) + StripeDetector::bytes(group) +
                       std::max(sort_scratch_bytes(group.angles, group.rows * group.columns),
                                StripeDetector::scratch_bytes(group))};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    Stream& stream = context.stream;
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += lanes()) {
      const Range rows = output.slices.piece(first, lanes());
      Arena scratch = context.scratch;
      const SinogramGroup group(spec_.shape.with_slices(Pattern::sinogram, rows.size()), scratch);
      const StripeDetector detector(group.shape, scratch);
      if (spec_.fills_dead_columns) {
        load_without_dead_columns(input.part(rows), group, spec_, detector, scratch, stream);
      } else {
        group.load(input.part(rows), stream);
      }
      if (spec_.sorts) {
        sort_columns(group.columns, Ties::by_place, scratch, stream);
        const bool* const marked = treat_wide_stripes(group, detector, scratch, stream);
        group.smooth(spec_.narrow, stream);
        group.unsort(stream);
        if (spec_.wide == WideStripes::are_interpolated) fill_gaps(group, marked, stream);
      }
      group.store(output.part(rows), spec_.ends_finite ? NonFinite::replace : NonFinite::keep, stream);
    }
  }

 private:
  /// Does what can be done while the columns are sorted, and returns a flag for each.
  const bool* treat_wide_stripes(const SinogramGroup& group, const StripeDetector& detector, Arena scratch,
                                 Stream& stream) const {
    if (spec_.wide == WideStripes::not_sought) return nullptr;
    const Columns& sorted = group.columns;
    const Launch each_column{blocks_for(sorted.count, 1), threads};
    float* const gains = detector.scores();
    group.smooth({.size = spec_.wide_size}, stream);
    launch(measure_gains, each_column, stream, sorted, group.medians, spec_.ranks_for_gain(),
           spec_.zero_divisor, gains);
    const bool* const marked = detector.detect(spec_.snr, scratch, stream);
    // Each of these two leaves the columns as if they had been unsorted, changed and sorted again.
    if (spec_.normalize) {
      launch(divide_by_gains, each_column, stream, sorted, gains, spec_.zero_divisor);
      sort_columns(sorted, Ties::by_origin, scratch, stream);
    }
    if (spec_.wide == WideStripes::take_medians) {
      launch(replace_marked, each_column, stream, sorted, group.medians, marked);
      sort_columns(sorted, Ties::by_origin, scratch, stream, marked);
    }
    return marked;
  }

  DetectedStripesSpec spec_;
};

const DeviceRegistration<DetectedStripesSpec, DeviceDetectedStripes> registration;

}  // namespace
}  // namespace sinoflow::methods
