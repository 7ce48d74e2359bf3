// Analytic scans of rods, for the tests of the methods that clean a scan.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// A cylinder along the axis. Its place is in pixels from the axis, and its attenuation per pixel.
struct Rod {
  double x, y, radius, attenuation;
};

/// The attenuation of each pixel, averaged over its width, with uniform noise up to `noise`. The views are
/// spread over half a turn, and the volume knows its axis.
inline Array scan_of_rods(Shape shape, RotationAxis axis, const std::vector<Rod>& rods,
                          double noise = 0.005) {
  Array scan = Array::random(shape, DType::f32, -noise, noise, 1);
  for (std::size_t view = 0; view < shape.angles; ++view) {
    const double angle = scan.volume.angles[view];
    for (std::size_t row = 0; row < shape.rows; ++row) {
      const double column =
          axis.column_at(static_cast<double>(row) - std::floor(static_cast<double>(shape.rows) / 2));
      for (std::size_t x = 0; x < shape.columns; ++x) {
        double sum = scan(view, row, x);
        for (const Rod& rod : rods) {
          const double centre = column + rod.x * std::cos(angle) + rod.y * std::sin(angle);
          const auto area_up_to = [&](double edge) {
            const double u = std::clamp((static_cast<double>(x) + edge - centre) / rod.radius, -1.0, 1.0);
            return rod.radius * rod.radius * (u * std::sqrt(1 - u * u) + std::asin(u));
          };
          sum += rod.attenuation * (area_up_to(0.5) - area_up_to(-0.5));
        }
        scan.set(view, row, x, sum);
      }
    }
  }
  scan.volume.is_logarithmic = true;
  scan.volume.acquisition.axis = axis;
  return scan;
}

/// The same scan, with `change(view, row, column, value)` for each value.
template <class Change>
Array changed(Array scan, Change change) {
  for (std::size_t view = 0; view < scan.shape().angles; ++view) {
    for (std::size_t row = 0; row < scan.shape().rows; ++row) {
      for (std::size_t x = 0; x < scan.shape().columns; ++x)
        scan.set(view, row, x, change(view, row, x, scan(view, row, x)));
    }
  }
  return scan;
}

/// The same views, taken `stride` apart. It must have no factor in common with their number.
inline Array interlaced(const Array& scan, std::size_t stride) {
  const std::size_t views = scan.shape().angles;
  Array result = changed(scan, [&](std::size_t view, std::size_t row, std::size_t x, double /*value*/) {
    return scan(view * stride % views, row, x);
  });
  std::vector<double> angles(views);
  for (std::size_t view = 0; view < views; ++view) angles[view] = scan.volume.angles[view * stride % views];
  result.volume.angles = angles;
  return result;
}

}  // namespace sinoflow::testing
