// The host's steps in the host's order. What is detected stays on the device, as a flag for each column.
#include "methods/stripes/dead_columns.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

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
    const Shape group = group_shape(spec_.shape, batch);
    return {.scratch = SinogramGroup::bytes(group) + StripeDetector::bytes(group) +
                       std::max(sort_scratch_bytes(group.angles, group.rows * group.columns),
                                StripeDetector::scratch_bytes(group))};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    Stream& stream = context.stream;
    for_each_group(spec_.shape, output.slices, context.scratch,
                   [&](const SinogramGroup& group, Range rows, Arena scratch) {
                     const StripeDetector detector(group.shape, scratch);
                     if (spec_.fills_dead_columns) {
                       load_without_dead_columns(input.part(rows), group, spec_, detector, scratch, stream);
                     } else {
                       group.load(input.part(rows), stream);
                     }
                     if (spec_.wide != WideStripes::not_sought)
                       treat_sorted(group, detector, scratch, stream);
                     group.store(output.part(rows), spec_.ends_finite ? NonFinite::replace : NonFinite::keep,
                                 stream);
                   });
  }

 private:
  void treat_sorted(const SinogramGroup& group, const StripeDetector& detector, Arena scratch,
                    Stream& stream) const {
    const Columns& sorted = group.columns;
    const Launch each_column{blocks_for(sorted.count, 1), threads};
    float* const gains = detector.scores();
    sort_columns(sorted, Ties::by_place, scratch, stream);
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
    group.smooth(spec_.narrow, stream);
    group.unsort(stream);
    if (spec_.wide == WideStripes::are_interpolated) fill_gaps(group, marked, stream);
  }

  DetectedStripesSpec spec_;
};

const DeviceRegistration<DetectedStripesSpec, DeviceDetectedStripes> registration;

}  // namespace
}  // namespace sinoflow::cuda
