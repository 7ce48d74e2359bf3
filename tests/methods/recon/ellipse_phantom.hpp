#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// In radians, from `from` degrees up to, but without, `to`.
inline std::vector<double> even_angles(std::size_t count, double from, double to) {
  std::vector<double> angles(count);
  for (std::size_t n = 0; n < count; ++n)
    angles[n] =
        std::numbers::pi / 180 * (from + (to - from) * static_cast<double>(n) / static_cast<double>(count));
  return angles;
}

struct Ellipse {
  double value, half_width, half_height, x, y, degrees;
};

/// In pixels from the axis, with y upwards.
class Phantom {
 public:
  Phantom(const std::vector<Ellipse>& ellipses, double scale) {
    for (const Ellipse& e : ellipses) {
      parts_.push_back({e.value, e.half_width * scale, e.half_height * scale, e.x * scale, e.y * scale,
                        std::cos(e.degrees * std::numbers::pi / 180),
                        std::sin(e.degrees * std::numbers::pi / 180)});
    }
  }

  /// Exact line integrals, each the mean over its pixel. There is a row for each centre.
  Array sinograms(const std::vector<double>& angles, std::size_t columns,
                  const std::vector<double>& centres) const {
    const std::size_t rows = centres.size();
    std::vector<double> sums(angles.size() * rows * columns);
    for (std::size_t line = 0; line < angles.size() * rows; ++line) {
      for (const Part& part : parts_)
        add_shadow(part, angles[line / rows], centres[line % rows], {&sums[line * columns], columns});
    }
    Array array({angles.size(), rows, columns}, DType::f32, [&](auto angle, auto row, auto column) {
      return sums[(angle * rows + row) * columns + column];
    });
    array.volume.angles = angles;
    return array;
  }

  /// Over half a turn.
  Array sinogram(std::size_t angles, std::size_t columns, double centre) const {
    return sinograms(even_angles(angles, 0, 180), columns, {centre});
  }

  /// The means over 4 x 4 points of each voxel, row by row.
  std::vector<double> slice(int side, double axis) const {
    std::vector<double> means(static_cast<std::size_t>(side) * side);
    for (const Part& part : parts_) {
      for (int point = 0; point < 4 * side; ++point) {
        const auto [left, right] = chord(part, axis + 0.375 - point / 4.0);
        const int last = std::min(4 * side - 1, static_cast<int>(std::floor(4 * (right + axis + 0.375))));
        double* const row = &means[static_cast<std::size_t>(point / 4) * side];
        for (int n = std::max(0, static_cast<int>(std::ceil(4 * (left + axis + 0.375)))); n <= last; ++n) {
          row[n / 4] += part.value / 16;
        }
      }
    }
    return means;
  }

 private:
  struct Part {
    double value, a, b, x, y, cosine, sine;
  };

  static void add_shadow(const Part& p, double angle, double centre, std::span<double> line) {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    const double reach =
        std::hypot(p.a * (cosine * p.cosine + sine * p.sine), p.b * (sine * p.cosine - cosine * p.sine));
    const double middle = centre + p.x * cosine + p.y * sine;
    const auto mass_before = [&](double position) {
      const double s = std::clamp((position - middle) / reach, -1.0, 1.0);
      return p.value * p.a * p.b * (s * std::sqrt(1 - s * s) + std::asin(s));
    };
    const double end = std::min(middle + reach + 0.5, static_cast<double>(line.size()));
    for (int column = std::max(0, static_cast<int>(middle - reach)); column < end; ++column) {
      line[column] += mass_before(column + 0.5) - mass_before(column - 0.5);
    }
  }

  /// The ends of the part at height `y`, the wrong way round where it has none.
  static std::pair<double, double> chord(const Part& p, double y) {
    const double height = y - p.y;
    const double top_squared = std::pow(p.a * p.sine, 2) + std::pow(p.b * p.cosine, 2);
    if (height * height >= top_squared) return {1, 0};
    const double middle = p.x + height * p.cosine * p.sine * (p.a * p.a - p.b * p.b) / top_squared;
    const double half = p.a * p.b * std::sqrt(top_squared - height * height) / top_squared;
    return {middle - half, middle + half};
  }

  std::vector<Part> parts_;
};

/// With Toft's values.
inline const std::vector<Ellipse> shepp_logan{
    {1, 0.69, 0.92, 0, 0, 0},          {-0.8, 0.6624, 0.874, 0, -0.0184, 0},
    {-0.2, 0.11, 0.31, 0.22, 0, -18},  {-0.2, 0.16, 0.41, -0.22, 0, 18},
    {0.1, 0.21, 0.25, 0, 0.35, 0},     {0.1, 0.046, 0.046, 0, 0.1, 0},
    {0.1, 0.046, 0.046, 0, -0.1, 0},   {0.1, 0.046, 0.023, -0.08, -0.605, 0},
    {0.1, 0.023, 0.023, 0, -0.606, 0}, {0.1, 0.023, 0.046, 0.06, -0.605, 0}};

}  // namespace sinoflow::testing
