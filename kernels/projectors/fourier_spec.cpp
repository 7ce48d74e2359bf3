#include "kernels/projectors/fourier_spec.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sinoflow::inline kernels {
namespace {

std::size_t grid_length(std::size_t voxels) {
  const double least = GriddingWindow::oversampling * static_cast<double>(voxels);
  return 16 * fast_fft_length(static_cast<std::size_t>(std::ceil(least / 16)));
}

}  // namespace

std::size_t AxisSpec::source(std::size_t voxel) const {
  return static_cast<std::size_t>(static_cast<double>(voxel + cells) - axis) % cells;
}

float AxisSpec::gain(std::size_t voxel, const GriddingWindow& window) const {
  const double offset = static_cast<double>(voxel) - axis;
  return static_cast<float>(shading(offset) / window.transform(offset / static_cast<double>(cells)));
}

FourierSpec::FourierSpec(const Backprojection& job, std::size_t taps,
                         const std::function<double(double offset)>& shading)
    : Backprojection(job),
      window(GriddingWindow::with(taps)),
      across{geometry.columns, grid_length(geometry.whole_columns), geometry.axis_column, shading},
      down{geometry.rows, grid_length(geometry.whole_rows), geometry.axis_row,
           [shading](double offset) { return shading(-offset); }} {}

Phasor FourierSpec::response(std::size_t bin) const {
  const auto length = static_cast<double>(padding.length);
  const double shift = std::fmod(centre, length) + static_cast<double>(padding.before);
  // Two bins are their own conjugates, and would count twice.
  const bool is_own_conjugate = bin == 0 || 2 * bin == padding.length;
  const double factor = filter(bin) / length / (is_own_conjugate ? 4 : 2);
  const double phase = 2 * std::numbers::pi * static_cast<double>(bin) * shift / length;
  return {static_cast<float>(factor * std::cos(phase)), static_cast<float>(factor * std::sin(phase))};
}

std::vector<Phasor> FourierSpec::response_table() const {
  std::vector<Phasor> table(bins());
  for (std::size_t bin = 0; bin < table.size(); ++bin) table[bin] = response(bin);
  return table;
}

float FourierSpec::turn(std::size_t angle) const { return std::cos(angles[angle]) < 0 ? -1 : 1; }

Ray FourierSpec::ray(std::uint32_t angle) const {
  const auto length = static_cast<double>(padding.length);
  const double rows = std::cos(angles[angle]) * static_cast<double>(across.cells) / length;
  const double cells = -std::sin(angles[angle]) * static_cast<double>(down.cells) / length;
  const auto rows_per_bin = static_cast<float>(std::abs(rows));
  return {.cells_per_bin = static_cast<float>(turn(angle) * cells),
          .rows_per_bin = rows_per_bin,
          .bins_per_row = 1 / std::max(rows_per_bin, 1e-20F),
          .angle = angle};
}

}  // namespace sinoflow::inline kernels
