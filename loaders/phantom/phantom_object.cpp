#include "loaders/phantom/phantom_object.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sinoflow::loaders {

PhantomObject::PhantomObject(const PhantomOptions& options)
    : columns_(options.shape.columns), axis_(phantom_axis(options)) {
  // Below, lengths are in radii of the fruit, and heights in half heights of the detector.
  const double unit = 0.9 * (0.5 * static_cast<double>(columns_) - std::abs(options.axis_offset));
  const double height = 0.5 * static_cast<double>(options.shape.rows);
  const auto add = [&](double x, double y, double z, double radius, double half_height, double density) {
    bodies_.push_back(
        {x * unit, y * unit, (z + 1) * height - 0.5, radius * unit, half_height * height, density / unit});
  };
  add(0, 0, 0, 1.00, 2.6, 0.9);        // The rind.
  add(0, 0.01, 0, 0.94, 2.5, -0.5);    // The flesh.
  add(0.02, -0.03, 0, 0.11, 3, 0.6);   // The core,
  add(0.04, -0.05, 0, 0.05, 3, -1.0);  // which is hollow.

  // As in a sunflower: successive seeds turn by the golden angle, so that none touch.
  constexpr int seeds = 89;
  const double golden_angle = std::numbers::pi * (3 - std::sqrt(5.0));
  for (int seed = 4; seed < seeds; ++seed) {
    const double reach = std::sqrt(static_cast<double>(seed) / seeds);
    const double turn = seed * golden_angle;
    const double density = seed % 5 == 0 ? -0.4 : 0.35 + 0.25 * (seed % 3);
    add(0.79 * reach * std::cos(turn), 0.79 * reach * std::sin(turn), 0.55 * std::sin(2 * turn + 5 * reach),
        0.028 + 0.034 * reach, 0.8, density);
  }
}

double PhantomObject::Body::squared_radius(std::size_t at_row) const {
  const double rise = (static_cast<double>(at_row) - row) / half_height;
  return radius * radius * (1 - rise * rise);
}

double PhantomObject::attenuation(double x, double y, std::size_t row) const {
  double sum = 0;
  for (const Body& body : bodies_) {
    if ((x - body.x) * (x - body.x) + (y - body.y) * (y - body.y) < body.squared_radius(row))
      sum += body.attenuation;
  }
  return sum;
}

void PhantomObject::project(double angle, std::size_t row, std::span<float> integrals) const {
  std::ranges::fill(integrals, 0.0F);
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const auto column_at = [this](double place) {
    return static_cast<std::size_t>(std::clamp(std::ceil(place), 0.0, static_cast<double>(columns_)));
  };
  for (const Body& body : bodies_) {
    const double squared_radius = body.squared_radius(row);
    if (squared_radius <= 0) continue;
    const double centre = axis_ + body.x * cosine - body.y * sine;
    const std::size_t end = column_at(centre + std::sqrt(squared_radius));
    const auto squared = static_cast<float>(squared_radius);
    const auto weight = static_cast<float>(2 * body.attenuation);
    for (std::size_t first = column_at(centre - std::sqrt(squared_radius)); first < end; first += group) {
      const auto start = static_cast<float>(static_cast<double>(first) - centre);
      float* sums = &integrals[first];
      for (int lane = 0; lane < static_cast<int>(group); ++lane) {
        const float distance = start + static_cast<float>(lane);
        const float inside = squared - distance * distance;
        sums[lane] += weight * std::sqrt(0.5F * (inside + std::abs(inside)));
      }
    }
  }
}

double phantom_axis(const PhantomOptions& options) {
  return 0.5 * (static_cast<double>(options.shape.columns) - 1) + options.axis_offset;
}

double phantom_attenuation(const PhantomOptions& options, double x, double y, std::size_t row) {
  // Callers ask for every voxel of one phantom.
  thread_local PhantomOptions latest;
  thread_local PhantomObject object(latest);
  if (latest.shape != options.shape || latest.axis_offset != options.axis_offset)
    object = PhantomObject(latest = options);
  return object.attenuation(x, y, row);
}

}  // namespace sinoflow::loaders
