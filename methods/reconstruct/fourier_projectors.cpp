#include "methods/reconstruct/fourier_projectors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

#include "kernels/simd/dispatch.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::methods {
namespace {

std::size_t band_rows() { return 2 * fft_lanes(); }

Bytes axis_table_bytes(const AxisSpec& axis) {
  const std::size_t padded = round_up(axis.voxels, band_rows());
  return fft_table_bytes(axis.cells) + bytes_for<GridVoxel>(padded);
}

GridAxis make_axis(Arena& tables, const AxisSpec& axis, const GriddingWindow& window,
                   std::uint32_t GridVoxel::*order) {
  const FftPlan fft = make_fft_plan(axis.cells, tables);
  const std::span<GridVoxel> voxels = tables.take<GridVoxel>(round_up(axis.voxels, band_rows()));
  std::ranges::fill(voxels, GridVoxel{});
  for (std::uint32_t i = 0; i < axis.voxels; ++i)
    voxels[i] = {i, fft.place[axis.source(i)], axis.gain(i, window)};
  std::ranges::sort(voxels.first(axis.voxels), {}, order);
  return {fft, voxels.data()};
}

}  // namespace

FourierProjectors::FourierProjectors(const FourierSpec& spec)
    : spec_(spec), plan_{.geometry = spec.geometry, .padding = spec.padding, .window = spec.window} {
  plan_.bins = spec.bins();
  plan_.bin_stride = round_up(plan_.bins, FourierPlan::block_bins);
  plan_.grid_rows = spec_.across.cells / 2 + spec.window.taps - 1;
  plan_.tile_stride = divide_up(plan_.geometry.rows, band_rows()) | 1U;
  plan_.step = divide_up(spec_.down.cells, spec.padding.length);
  if (plan_.step > FourierPlan::longest_step)
    throw std::logic_error("the slice is larger than a padded line");
  // The kernels count samples in 32 bits, and run up to a block past the last.
  if (spec_.angles.size() + 2 * std::size_t{FourierPlan::block_angles} >=
      std::numeric_limits<std::int32_t>::max() / plan_.bin_stride) {
    throw Error(fmt::format("{} angles, each padded to {} columns, are too many for a Fourier reconstruction",
                            spec_.angles.size(), spec.padding.length),
                "Crop the scan with the loader's 'preview', or use FBP3d_tomobar.");
  }
}

Footprint FourierProjectors::footprint(std::size_t batch) const {
  const std::size_t depth = std::min(batch, lanes());
  return {.tables = fft_table_bytes(plan_.padding.length) + bytes_for<Phasor>(plan_.bin_stride) +
                    bytes_for<Phasor>(spec_.angles.size()) + bytes_for<Ray>(spec_.angles.size()) +
                    axis_table_bytes(spec_.across) + axis_table_bytes(spec_.down),
          .shared = bytes_for<float>(depth * spectrum_floats()) +
                    bytes_for<float>(depth * half_transformed_floats()),
          .per_worker = bytes_for<float>(buffer_floats())};
}

void FourierProjectors::start(Arena& tables) {
  plan_.line_fft = make_fft_plan(plan_.padding.length, tables);
  const std::span<Phasor> factors = tables.take<Phasor>(plan_.bin_stride);
  for (std::size_t k = 0; k < factors.size(); ++k) factors[k] = k < plan_.bins ? spec_.response(k) : Phasor{};
  plan_.response = factors.data();
  make_rays(tables);
  plan_.across = make_axis(tables, spec_.across, plan_.window, &GridVoxel::index);
  plan_.down = make_axis(tables, spec_.down, plan_.window, &GridVoxel::source);
}

void FourierProjectors::run(const View<const float>& sinograms, const View<float>& slices,
                            Context& context) const {
  const FourierKernels& kernel = active_kernels<FourierKernels>();
  const std::size_t count = sinograms.rows.size();
  const std::size_t bands = divide_up(plan_.geometry.rows, band_rows());
  const FourierBatch batch{take_memory(context.scratch, count), sinograms, slices,
                           count * bands >= 16 * context.workers()};
  const auto buffer = [floats = buffer_floats()](Worker& worker) {
    return worker.scratch.take<float>(floats).data();
  };

  const std::size_t strip_rows = fft_lanes() / batch.depth;
  const std::size_t angles_at_once = 2 * strip_rows;
  context.for_each(divide_up(spec_.angles.size(), angles_at_once), [&](std::size_t task, Worker& worker) {
    kernel.transform_lines(plan_, batch, task * angles_at_once, buffer(worker));
  });
  context.for_each(divide_up(plan_.grid_rows, strip_rows), [&](std::size_t task, Worker& worker) {
    kernel.transform_strip(plan_, batch, task * strip_rows, buffer(worker));
  });
  context.for_each(count * bands, [&](std::size_t task, Worker& worker) {
    kernel.transform_band(plan_, batch, task / bands, task % bands, buffer(worker));
  });
}

Footprint FourierProjectors::footprint_both_ways(std::size_t batch) const {
  Footprint both = footprint(batch);
  const std::size_t held = FourierProjectionKernels::strips_held(fft_lanes() / std::min(batch, lanes()));
  both.per_worker = std::max(both.per_worker, bytes_for<float>(held * strip_floats()) +
                                                  bytes_for<std::uint32_t>(spec_.angles.size()));
  return both;
}

void FourierProjectors::project(const View<const float>& slices, const View<float>& sinograms,
                                Context& context) const {
  using Kernels = FourierProjectionKernels;
  const Kernels& kernel = active_kernels<Kernels>();
  const std::size_t count = slices.rows.size();
  const std::size_t bands = divide_up(plan_.geometry.rows, band_rows());
  const FourierProjection batch{take_memory(context.scratch, count), slices, sinograms};
  const std::size_t strip_rows = fft_lanes() / batch.depth;

  context.for_each(count * bands, [&](std::size_t task, Worker& worker) {
    kernel.transform_band(plan_, batch, task / bands, task % bands,
                          worker.scratch.take<float>(buffer_floats()).data());
  });
  context.for_each(divide_up(spec_.across.cells / 2, Kernels::task_step),
                   [&](std::size_t task, Worker& worker) {
                     float* const strips =
                         worker.scratch.take<float>(Kernels::strips_held(strip_rows) * strip_floats()).data();
                     kernel.sample_rows(plan_, batch, task * Kernels::task_step, strips,
                                        worker.scratch.take<std::uint32_t>(spec_.angles.size()).data());
                   });
  context.for_each(divide_up(spec_.angles.size(), 2 * strip_rows), [&](std::size_t task, Worker& worker) {
    kernel.restore_lines(plan_, batch, task * 2 * strip_rows,
                         worker.scratch.take<float>(buffer_floats()).data());
  });
}

FourierMemory FourierProjectors::take_memory(Arena& scratch, std::size_t slices) const {
  const std::size_t depth = std::bit_ceil(slices);
  return {depth, scratch.take<float>(depth * spectrum_floats()).data(),
          scratch.take<float>(slices * half_transformed_floats()).data()};
}

std::size_t FourierProjectors::strip_floats() const {
  return fft_buffer_floats(spec_.down.cells) + 2 * fft_lanes() * plan_.strip_margin();
}

std::size_t FourierProjectors::spectrum_floats() const {
  return 2 * round_up(spec_.angles.size(), FourierPlan::block_angles) * plan_.bin_stride;
}

std::size_t FourierProjectors::half_transformed_floats() const {
  return 2 * band_rows() * plan_.tile_stride * round_up(plan_.grid_rows, FourierPlan::tile_rows);
}

std::size_t FourierProjectors::buffer_floats() const {
  return std::max(
      {fft_buffer_floats(plan_.padding.length), fft_buffer_floats(spec_.across.cells), strip_floats()});
}

void FourierProjectors::make_rays(Arena& tables) {
  const std::vector<float> weight = spec_.weight_table();
  const std::span<Phasor> weights = tables.take<Phasor>(spec_.angles.size());
  const std::span<Ray> rays = tables.take<Ray>(spec_.angles.size());
  for (std::uint32_t angle = 0; angle < spec_.angles.size(); ++angle) {
    weights[angle] = {weight[angle], weight[angle] * spec_.turn(angle)};
    rays[angle] = spec_.ray(angle);
  }
  const auto falls = [](const Ray& ray) { return ray.cells_per_bin < 0; };
  std::ranges::sort(rays, {},
                    [&](const Ray& ray) { return std::tuple(falls(ray), ray.bins_per_row, ray.angle); });
  const auto rising = static_cast<std::size_t>(std::ranges::find_if(rays, falls) - rays.begin());
  plan_.weights = weights.data();
  plan_.fans[0] = {rays.data(), rising};
  plan_.fans[1] = {rays.data() + rising, rays.size() - rising};
}

std::unique_ptr<Reconstructor> make_reconstructor(const FourierSpec& spec) {
  return std::make_unique<FourierProjectors>(spec);
}

}  // namespace sinoflow::methods
