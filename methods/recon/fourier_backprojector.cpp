#include "methods/recon/fourier_backprojector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

#include "methods/simd/dispatch.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

std::size_t band_rows() { return 2 * fft_lanes(); }

/// A multiple of 16: it is even, longer than the window's overhang, and has quick passes.
std::size_t grid_length(std::size_t voxels) {
  const double least = GriddingWindow::oversampling * static_cast<double>(voxels);
  return 16 * fast_fft_length(static_cast<std::size_t>(std::ceil(least / 16)));
}

Bytes axis_table_bytes(std::size_t voxels, std::size_t grid) {
  const std::size_t padded = round_up(voxels, band_rows());
  return fft_table_bytes(grid) + bytes_for<std::uint32_t>(padded) + bytes_for<float>(padded);
}

GridAxis make_axis(Arena& tables, std::size_t voxels, std::size_t grid, double axis,
                   const GriddingWindow& window, FourierBackprojector::Shading shading) {
  const FftPlan fft = make_fft_plan(grid, tables);
  const std::span<std::uint32_t> source = tables.take<std::uint32_t>(round_up(voxels, band_rows()));
  const std::span<float> gain = tables.take<float>(source.size());
  std::ranges::fill(source, 0);
  std::ranges::fill(gain, 0);
  for (std::size_t i = 0; i < voxels; ++i) {
    const double offset = static_cast<double>(i) - axis;
    source[i] = fft.place[static_cast<std::size_t>(offset + static_cast<double>(grid)) % grid];
    gain[i] = static_cast<float>(shading(offset) / window.transform(offset / static_cast<double>(grid)));
  }
  return {fft, source.data(), gain.data()};
}

}  // namespace

FourierBackprojector::FourierBackprojector(const Volume& sinograms, const LinePadding& padding,
                                           const SliceGeometry& geometry, std::size_t taps)
    : angles_(sinograms.angles),
      grid_across_(grid_length(geometry.columns)),
      grid_down_(grid_length(geometry.rows)),
      plan_{.geometry = geometry, .padding = padding, .window = GriddingWindow::with(taps)} {
  plan_.bins = padding.length / 2 + 1;
  plan_.bin_stride = round_up(plan_.bins, cache_line / sizeof(float));
  plan_.grid_rows = grid_across_ / 2 + taps - 1;
  plan_.step = divide_up(grid_down_, padding.length);
  if (plan_.step > FourierPlan::longest_step)
    throw std::logic_error("the slice is larger than a padded line");
  // The kernels count samples in 32 bits, and run up to a line past the last.
  if (angles_.size() + 1 >= std::numeric_limits<std::int32_t>::max() / plan_.bin_stride) {
    throw Error(fmt::format("{} angles, each padded to {} columns, are too many for a Fourier reconstruction",
                            angles_.size(), padding.length),
                "Crop the scan with the loader's 'preview', or use FBP3d_tomobar.");
  }
}

std::size_t FourierBackprojector::spectrum_floats() const { return 2 * angles_.size() * plan_.bin_stride; }

std::size_t FourierBackprojector::half_transformed_floats() const {
  return 2 * round_up(plan_.geometry.rows, band_rows()) * plan_.grid_rows;
}

std::size_t FourierBackprojector::buffer_floats() const {
  return std::max({fft_buffer_floats(plan_.padding.length), fft_buffer_floats(grid_across_),
                   fft_buffer_floats(grid_down_) + 2 * fft_lanes() * plan_.strip_margin()});
}

Footprint FourierBackprojector::footprint(std::size_t batch) const {
  const std::size_t depth = std::min(batch, lanes);
  return {.tables = fft_table_bytes(plan_.padding.length) + bytes_for<Phasor>(plan_.bin_stride) +
                    bytes_for<float>(angles_.size()) + bytes_for<Ray>(angles_.size()) +
                    axis_table_bytes(plan_.geometry.columns, grid_across_) +
                    axis_table_bytes(plan_.geometry.rows, grid_down_),
          .shared = bytes_for<float>(depth * spectrum_floats()) +
                    bytes_for<float>(depth * half_transformed_floats()),
          .per_worker = bytes_for<float>(buffer_floats())};
}

void FourierBackprojector::start(Arena& tables, const FilterResponse& response, double centre,
                                 Shading shading) {
  const SliceGeometry& geometry = plan_.geometry;
  plan_.line_fft = make_fft_plan(plan_.padding.length, tables);
  make_response(tables, response, centre);
  make_rays(tables);
  plan_.across =
      make_axis(tables, geometry.columns, grid_across_, geometry.axis_column, plan_.window, shading);
  plan_.down = make_axis(tables, geometry.rows, grid_down_, geometry.axis_row, plan_.window,
                         [&](double offset) { return shading(-offset); });
}

void FourierBackprojector::make_response(Arena& tables, const FilterResponse& response, double centre) {
  const auto length = static_cast<double>(plan_.padding.length);
  const double shift = std::fmod(centre, length) + static_cast<double>(plan_.padding.before);
  const std::span<Phasor> factors = tables.take<Phasor>(plan_.bin_stride);
  std::ranges::fill(factors, Phasor{});
  for (std::size_t k = 0; k < plan_.bins; ++k) {
    // Parting two lines doubles their spectra. The last pass adds each bin's conjugate, which the two bins
    // that are their own conjugates do not have.
    const bool is_own_conjugate = k == 0 || 2 * k == plan_.padding.length;
    const double factor = response(k) / length / (is_own_conjugate ? 4 : 2);
    const double phase = 2 * std::numbers::pi * static_cast<double>(k) * shift / length;
    factors[k] = {static_cast<float>(factor * std::cos(phase)), static_cast<float>(factor * std::sin(phase))};
  }
  plan_.response = factors.data();
}

void FourierBackprojector::make_rays(Arena& tables) {
  const auto length = static_cast<double>(plan_.padding.length);
  const std::span<float> turn = tables.take<float>(angles_.size());
  const std::span<Ray> rays = tables.take<Ray>(angles_.size());
  for (std::uint32_t angle = 0; angle < angles_.size(); ++angle) {
    const double rows = std::cos(angles_[angle]) * static_cast<double>(grid_across_) / length;
    const double cells = -std::sin(angles_[angle]) * static_cast<double>(grid_down_) / length;
    turn[angle] = rows < 0 ? -1 : 1;
    const auto rows_per_bin = static_cast<float>(std::abs(rows));
    rays[angle] = {.cells_per_bin = static_cast<float>(turn[angle] * cells),
                   .rows_per_bin = rows_per_bin,
                   .bins_per_row = 1 / std::max(rows_per_bin, 1e-20F),
                   .angle = angle};
  }
  const auto falls = [](const Ray& ray) { return ray.cells_per_bin < 0; };
  std::ranges::sort(rays, {},
                    [&](const Ray& ray) { return std::tuple(falls(ray), ray.bins_per_row, ray.angle); });
  const auto rising = static_cast<std::size_t>(std::ranges::find_if(rays, falls) - rays.begin());
  plan_.turn = turn.data();
  plan_.fans[0] = {rays.data(), rising};
  plan_.fans[1] = {rays.data() + rising, rays.size() - rising};
}

void FourierBackprojector::run(const View<const float>& sinograms, const View<float>& slices,
                               Context& context) const {
  const FourierKernels& kernel = kernels<FourierKernels>();
  const std::size_t count = sinograms.rows.size();
  const std::size_t depth = std::bit_ceil(count);
  const FourierBatch batch{sinograms, slices, depth,
                           context.scratch.take<float>(depth * spectrum_floats()).data(),
                           context.scratch.take<float>(count * half_transformed_floats()).data()};
  const auto buffer = [floats = buffer_floats()](Worker& worker) {
    return worker.scratch.take<float>(floats).data();
  };

  const std::size_t strip_rows = fft_lanes() / depth;
  const std::size_t angles_at_once = 2 * strip_rows;
  context.for_each(divide_up(angles_.size(), angles_at_once), [&](std::size_t task, Worker& worker) {
    kernel.transform_lines(plan_, batch, task * angles_at_once, buffer(worker));
  });
  context.for_each(divide_up(plan_.grid_rows, strip_rows), [&](std::size_t task, Worker& worker) {
    kernel.transform_strip(plan_, batch, task * strip_rows, buffer(worker));
  });
  const std::size_t bands = divide_up(plan_.geometry.rows, band_rows());
  context.for_each(count * bands, [&](std::size_t task, Worker& worker) {
    kernel.transform_band(plan_, batch, task / bands, task % bands, buffer(worker));
  });
}

}  // namespace sinoflow
