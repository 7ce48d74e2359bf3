#include "methods/centre/smoothing.hpp"

#include <cmath>
#include <numeric>

#include "kernels/borders/padded_axis.hpp"
#include "kernels/lines/linear_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t rows_per_task = 4;

std::size_t radius_of(const Smoothing& smoothing) { return static_cast<std::size_t>(4 * smoothing.sigma); }

std::size_t taps_of(const Smoothing& smoothing) { return 2 * radius_of(smoothing) + smoothing.bin; }

/// The blur and the mean in one. The first is for the sample that lies a radius before the bin.
std::vector<float> weights_of(const Smoothing& smoothing) {
  const std::size_t radius = radius_of(smoothing);
  std::vector<double> weights(taps_of(smoothing));
  for (std::size_t i = 0; i <= 2 * radius; ++i) {
    const double distance = (static_cast<double>(i) - static_cast<double>(radius)) / smoothing.sigma;
    for (std::size_t j = 0; j < smoothing.bin; ++j) weights[i + j] += std::exp(-distance * distance / 2);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return {weights.begin(), weights.end()};
}

}  // namespace

Bytes smoothing_worker_bytes(std::size_t columns, const Scale& scale) {
  return bytes_for<float>(columns + 2 * radius_of(scale.columns)) + bytes_for<float>(columns) +
         bytes_for<const float*>(taps_of(scale.angles)) + bytes_for<const float*>(taps_of(scale.columns));
}

Plane smoothed(const Plane& sinogram, const Scale& scale, Arena& arena, const Context& context) {
  Plane result{.rows = sinogram.rows / scale.angles.bin, .columns = sinogram.columns / scale.columns.bin};
  result.values = arena.take<float>(result.rows * result.columns).data();
  const std::vector<float> down = weights_of(scale.angles);
  const std::vector<float> across = weights_of(scale.columns);
  const std::size_t columns = sinogram.columns;
  const std::size_t margin = radius_of(scale.columns);
  const PaddedAxis rows_read = PaddedAxis::by(sinogram.rows, radius_of(scale.angles), Extension::symmetric);
  const auto weighted_sum = active_kernels<LinearKernels>().weighted_sum;

  context.for_each(divide_up(result.rows, rows_per_task), [&](std::size_t task, Worker& worker) {
    const std::span<float> extended = worker.scratch.take<float>(columns + 2 * margin);
    const std::span<float> unbinned = worker.scratch.take<float>(columns);
    const std::span<const float*> lines = worker.scratch.take<const float*>(down.size());
    const std::span<const float*> shifts = worker.scratch.take<const float*>(across.size());
    std::iota(shifts.begin(), shifts.end(), extended.data());

    const Range rows = Range{0, result.rows}.piece(task * rows_per_task, rows_per_task);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t tap = 0; tap < lines.size(); ++tap) {
        lines[tap] = sinogram.values + *rows_read.sample_at(row * scale.angles.bin + tap) * columns;
      }
      weighted_sum(lines.data(), down.data(), down.size(), &extended[margin], columns);
      fill_padding(PaddedAxis::by(columns, margin, Extension::symmetric), extended.data());
      weighted_sum(shifts.data(), across.data(), across.size(), unbinned.data(),
                   columns - scale.columns.bin + 1);
      float* const output = result.values + row * result.columns;
      for (std::size_t x = 0; x < result.columns; ++x) output[x] = unbinned[x * scale.columns.bin];
    }
  });
  return result;
}

}  // namespace sinoflow::methods
