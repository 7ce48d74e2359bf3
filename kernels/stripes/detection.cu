#include "kernels/stripes/detection.cuh"
#include "kernels/stripes/detection.hpp"

namespace sinoflow::inline kernels {
namespace {

constexpr unsigned threads = 256;

/// For the whole block.
__device__ Trend least_squares(const float* ascending, std::size_t count, Range fitted) {
  const auto descending = [&](std::size_t k) { return ascending[count - 1 - k]; };
  const double middle = static_cast<double>(fitted.begin + fitted.end - 1) / 2;
  double sum = 0;
  for (std::size_t k = fitted.begin + threadIdx.x; k < fitted.end; k += threads) sum += descending(k);
  const double mean = sum_over_block<threads>(sum) / static_cast<double>(fitted.size());
  double covariance = 0;
  double variance = 0;
  for (std::size_t k = fitted.begin + threadIdx.x; k < fitted.end; k += threads) {
    const double distance = static_cast<double>(k) - middle;
    covariance += distance * (descending(k) - mean);
    variance += distance * distance;
  }
  covariance = sum_over_block<threads>(covariance);
  const double slope = covariance / sum_over_block<threads>(variance);
  return {mean - slope * middle, slope};
}

/// A block takes a sinogram.
__global__ void __launch_bounds__(threads)
    mark_stripes(const float* scores, const Columns sorted, const double snr, bool* marked) {
  const std::size_t count = sorted.length;
  const std::size_t start = blockIdx.x * count;
  const float* const ascending = sorted.values + start;
  const StripeTest test(least_squares(ascending, count, middle_half(count)), ascending[count - 1],
                        ascending[0], count, snr);
  for (std::size_t x = threadIdx.x; x < count; x += threads) {
    const Range around = Range{x, x + 1}.widened(1, count);
    bool any = false;
    for (std::size_t column = around.begin; column < around.end; ++column) {
      any |= test.stands_out(scores[start + column]);
    }
    marked[start + x] = any;
  }
}

}  // namespace

Bytes StripeDetector::bytes(const Shape& shape) {
  const std::size_t count = shape.rows * shape.columns;
  return 2 * bytes_for<float>(count) + bytes_for<bool>(count) + bytes_for<std::uint32_t>(count);
}

Bytes StripeDetector::scratch_bytes(const Shape& shape) {
  return sort_scratch_bytes(shape.columns, shape.rows);
}

StripeDetector::StripeDetector(const Shape& shape, Arena& memory)
    : scores_(memory.take<float>(shape.rows * shape.columns).data()),
      marked_(memory.take<bool>(shape.rows * shape.columns).data()),
      ascending_{memory.take<float>(shape.rows * shape.columns).data(),
                 memory.take<std::uint32_t>(shape.rows * shape.columns).data(), shape.columns, shape.rows} {}

const bool* StripeDetector::detect(double snr, Arena scratch, Stream& stream) const {
  const std::size_t count = ascending_.length * ascending_.count;
  if (middle_half(ascending_.length).size() < 2) {
    stream.clear(marked_, count * sizeof(bool));
    return marked_;
  }
  stream.copy(ascending_.values, scores_, count * sizeof(float));
  sort_columns(ascending_, Ties::by_place, scratch, stream);
  launch(mark_stripes, {blocks_for(ascending_.count, 1), threads}, stream, scores_, ascending_, snr, marked_);
  return marked_;
}

}  // namespace sinoflow::inline kernels
