#include "methods/stripe/dead_columns.hpp"

#include "methods/median/median_kernels.hpp"
#include "methods/simd/dispatch.hpp"
#include "methods/stripe/stripe_kernels.hpp"

namespace sinoflow {
namespace {

std::size_t bands_of(const Shape& shape) { return divide_up(shape.angles, roughness_band); }

Range angles_of(const Shape& shape, std::size_t band) {
  return Range{0, shape.angles}.piece(band * roughness_band, roughness_band);
}

/// For each column, the sum over the angles of its distance from its running mean.
std::vector<float> measure_roughness(const float* sinogram, const Shape& shape, Arena& scratch,
                                     const Context& context) {
  const std::span<float> partial = scratch.take<float>(bands_of(shape) * shape.columns);
  context.for_each(bands_of(shape), [&](std::size_t band, Worker& /*worker*/) {
    const Range angles = angles_of(shape, band);
    RoughnessTask task{
        .line_count = angles.size(), .columns = shape.columns, .sums = &partial[band * shape.columns]};
    std::ptrdiff_t offset = first_offset(roughness_window);
    for (const float*& line : task.lines) {
      line = sinogram + neighbour(angles.begin, offset++, shape.angles, Border::symmetric) * shape.columns;
    }
    kernels<StripeKernels>().roughness(task);
  });

  std::vector<float> roughness(shape.columns);
  context.for_each(divide_up(shape.columns, tile_columns), [&](std::size_t tile, Worker& /*worker*/) {
    const Range columns = Range{0, shape.columns}.piece(tile * tile_columns, tile_columns);
    double sums[tile_columns]{};
    for (std::size_t start = columns.begin; start < partial.size(); start += shape.columns) {
      for (std::size_t index = 0; index < columns.size(); ++index) sums[index] += partial[start + index];
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
      roughness[columns.begin + index] = std::abs(static_cast<float>(sums[index]));  // NaN then sorts last.
    }
  });
  return roughness;
}

std::vector<float> running_median(const std::vector<float>& values, std::size_t size, Arena& scratch) {
  const auto& table = kernels<MedianKernels>();
  std::vector<float> medians(values.size());
  const WindowLine line{values.data(), first_offset(size), size};
  table.f32.window({&line, 1, values.data(), medians.data(), values.size(), Border::symmetric, Replacement{},
                    scratch.take<std::byte>(size * table.vector_bytes).data()});
  return medians;
}

void interpolate(float* sinogram, const Shape& shape, const std::vector<Gap>& gaps, const Context& context) {
  if (gaps.empty()) return;
  context.for_each(bands_of(shape), [&](std::size_t band, Worker& /*worker*/) {
    const Range angles = angles_of(shape, band);
    for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
      float* const line = sinogram + angle * shape.columns;
      for (const Gap& gap : gaps) line[gap.column] = gap.fill(line[gap.left], line[gap.right]);
    }
  });
}

}  // namespace

Footprint DeadColumnFilter::footprint() const {
  return {.shared = bytes_for<float>(bands_of(shape) * shape.columns) +
                    bytes_for<std::byte>(size * kernels<MedianKernels>().vector_bytes)};
}

void DeadColumnFilter::apply(float* sinogram, const Context& context) const {
  Arena scratch = context.scratch;
  std::vector<float> scores = measure_roughness(sinogram, shape, scratch, context);
  const std::vector<float> usual = running_median(scores, size, scratch);
  for (std::size_t x = 0; x < shape.columns; ++x) scores[x] = quotient(scores[x], usual[x], zero_divisor);
  interpolate(sinogram, shape, gaps_of(detect_stripes(scores, snr)), context);
}

}  // namespace sinoflow
