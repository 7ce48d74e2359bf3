#include "methods/stripes/dead_columns.hpp"

#include <algorithm>

#include "kernels/median/median_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "kernels/stripes/stripe_kernels.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow {
namespace {

std::size_t bands_of(const Shape& shape) { return divide_up(shape.angles, roughness_band); }

/// For each sinogram and column, the sum over the angles of its distance from its running mean.
std::vector<std::vector<float>> measure_roughness(const View<float>& sinograms, const Shape& shape,
                                                  const Context& context) {
  const std::size_t count = sinograms.rows.size();
  const std::size_t bands = bands_of(shape);
  Arena scratch = context.scratch;
  const std::span<float> partial = scratch.take<float>(count * bands * shape.columns);
  for_each_piece(context, {0, count}, shape.angles, roughness_band,
                 [&](std::size_t member, Range angles, Worker&) {
                   RoughnessTask task{
                       .line_count = angles.size(),
                       .columns = shape.columns,
                       .sums = &partial[(member * bands + angles.begin / roughness_band) * shape.columns]};
                   std::ptrdiff_t offset = first_offset(roughness_window);
                   for (const float*& line : task.lines) {
                     line = sinograms.line(neighbour(angles.begin, offset++, shape.angles, Border::symmetric),
                                           sinograms.rows.begin + member);
                   }
                   kernels<StripeKernels>().roughness(task);
                 });

  std::vector roughness(count, std::vector<float>(shape.columns));
  for_each_piece(
      context, {0, count}, shape.columns, tile_columns, [&](std::size_t member, Range columns, Worker&) {
        double sums[tile_columns]{};
        for (std::size_t band = 0; band < bands; ++band) {
          const float* const terms = &partial[(member * bands + band) * shape.columns + columns.begin];
          for (std::size_t index = 0; index < columns.size(); ++index) sums[index] += terms[index];
        }
        for (std::size_t index = 0; index < columns.size(); ++index) {
          // NaN then sorts last.
          roughness[member][columns.begin + index] = std::abs(static_cast<float>(sums[index]));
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

}  // namespace

void fill_gaps(const View<float>& sinograms, const Shape& shape, const std::vector<std::vector<Gap>>& gaps,
               const Context& context) {
  if (std::ranges::all_of(gaps, [](const std::vector<Gap>& of_one) { return of_one.empty(); })) return;
  for_each_piece(context, {0, gaps.size()}, shape.angles, roughness_band,
                 [&](std::size_t member, Range angles, Worker&) {
                   for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
                     float* const line = sinograms.line(angle, sinograms.rows.begin + member);
                     for (const Gap& gap : gaps[member])
                       line[gap.column] = gap.fill(line[gap.left], line[gap.right]);
                   }
                 });
}

Footprint DeadColumnFilter::footprint(std::size_t sinograms) const {
  return {.shared = bytes_for<float>(sinograms * bands_of(shape) * shape.columns),
          .per_worker = bytes_for<std::byte>(size * kernels<MedianKernels>().vector_bytes)};
}

void DeadColumnFilter::apply(const View<float>& sinograms, const Context& context) const {
  std::vector<std::vector<float>> roughness = measure_roughness(sinograms, shape, context);
  std::vector<std::vector<Gap>> gaps(roughness.size());
  context.for_each(gaps.size(), [&](std::size_t member, Worker& worker) {
    std::vector<float>& scores = roughness[member];
    const std::vector<float> usual = running_median(scores, size, worker.scratch);
    for (std::size_t x = 0; x < shape.columns; ++x) scores[x] = quotient(scores[x], usual[x], zero_divisor);
    gaps[member] = gaps_of(detect_stripes(scores, snr));
  });
  fill_gaps(sinograms, shape, gaps, context);
}

}  // namespace sinoflow
