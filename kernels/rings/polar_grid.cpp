#include "kernels/rings/polar_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sinoflow::inline kernels {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// For a place that is not below -1/2. Halves go up.
std::size_t nearest_index(double place) {
  return static_cast<std::int32_t>(place + 0.5);  // NOLINT(bugprone-incorrect-roundings)
}

}  // namespace

PolarGrid::PolarGrid(std::size_t rows, std::size_t columns, double centre_x, double centre_y)
    : columns_(columns), centre_x_(centre_x), centre_y_(centre_y) {
  const double room = std::min({centre_x + 1, centre_y + 1, static_cast<double>(columns) - centre_x,
                                static_cast<double>(rows) - centre_y});
  radii_ = static_cast<std::size_t>(std::max(room, 0.0));
  rays_ = nearest_index(full_turn * static_cast<double>(std::min(radii_, most_radii)));
}

void PolarGrid::read_rays(const float* slice, Range some_rays, std::size_t behind, float low, float high,
                          PackedValues* values) const {
  for (const std::ptrdiff_t direction : {1, -1}) {
    double cosines[pack_lines];
    double sines[pack_lines];
    for (std::size_t line = 0; line < pack_lines; ++line) {
      std::size_t ray = std::min(some_rays.begin + line, some_rays.end - 1);
      if (direction < 0) ray = ray < rays_ / 2 ? ray + rays_ / 2 : ray - rays_ / 2;
      const double angle = std::numbers::pi * static_cast<double>(2 * ray + 1) / static_cast<double>(rays_);
      cosines[line] = std::cos(angle);
      sines[line] = std::sin(angle);
    }
    const Range some_radii = direction > 0 ? Range{0, radii_} : Range{1, behind + 1};
    for (std::size_t radius = some_radii.begin; radius < some_radii.end; ++radius) {
      const auto length = static_cast<double>(radius);
      PackedValues& to = values[direction * static_cast<std::ptrdiff_t>(radius)];
      for (std::size_t line = 0; line < pack_lines; ++line) {
        const float value = slice[nearest_index(centre_y_ + length * sines[line]) * columns_ +
                                  nearest_index(centre_x_ + length * cosines[line])];
        to.of_line[line] = std::min(high, std::max(low, value));  // In this order, NaN becomes `low`.
      }
    }
  }
}

void PolarGrid::locate_row(std::size_t row, std::size_t ray_stride, std::uint32_t* cells) const {
  const auto count = static_cast<double>(rays_);
  const double dy = static_cast<double>(row) - centre_y_;
  for (std::size_t x = 0; x < columns_; ++x) {
    cells[x] = static_cast<std::uint32_t>(radii_);
    const double dx = static_cast<double>(x) - centre_x_;
    const double distance = std::sqrt(dx * dx + dy * dy);
    if (distance + 0.5 >= static_cast<double>(radii_)) continue;
    const double angle = std::atan2(dy, dx - std::numbers::pi / count);
    const std::size_t ray = nearest_index(count * (angle < 0 ? angle + full_turn : angle) / full_turn);
    if (ray < rays_) cells[x] = static_cast<std::uint32_t>(ray * ray_stride + nearest_index(distance));
  }
}

}  // namespace sinoflow::inline kernels
