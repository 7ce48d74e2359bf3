// The projectors as their formulas say, in plain double-precision loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <valarray>
#include <vector>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// An image or a sinogram, line by line.
using PlainPlane = std::valarray<double>;

/// The axis is in the middle of the grid.
struct PlainProjectors {
  PlainPlane project(const PlainPlane& image) const {
    PlainPlane sinogram(angles.size() * bins);
    for (std::size_t a = 0; a < angles.size(); ++a) {
      const double cosine = std::cos(angles[a]);
      const double sine = std::sin(angles[a]);
      for (int t = 0; t < bins; ++t) {
        double sum = 0;
        if (std::abs(cosine) >= std::abs(sine)) {
          for (int i = 0; i < rows; ++i) {
            const double j = axis(columns) + (t - centre + (i - axis(rows)) * sine) / cosine;
            sum += between(&image[0] + std::ptrdiff_t{i} * columns, columns, 1, j);
          }
        } else {
          for (int j = 0; j < columns; ++j) {
            sum += between(&image[j], rows, columns,
                           axis(rows) + (centre - t + (j - axis(columns)) * cosine) / sine);
          }
        }
        sinogram[a * bins + t] = sum / std::max(std::abs(cosine), std::abs(sine));
      }
    }
    return sinogram;
  }

  PlainPlane backproject(const PlainPlane& sinogram) const {
    PlainPlane image = flat_image(0);
    for (std::size_t a = 0; a < angles.size(); ++a) {
      const double cosine = std::cos(angles[a]);
      const double sine = std::sin(angles[a]);
      for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < columns; ++j) {
          const double t = centre + (j - axis(columns)) * cosine - (i - axis(rows)) * sine;
          image[i * columns + j] += between(&sinogram[a * bins], bins, 1, t);
        }
      }
    }
    return image;
  }

  PlainPlane flat_image(double value) const {
    PlainPlane image(value, static_cast<std::size_t>(rows) * columns);
    return image;
  }

  static double axis(int side) { return (side - 1) / 2.0; }

  static double between(const double* values, int count, std::ptrdiff_t stride, double place) {
    if (place <= -1 || place >= count) return 0;
    const int low = static_cast<int>(place + 1) - 1;
    return (low < 0 ? 0 : values[low * stride] * (low + 1 - place)) +
           (low + 1 >= count ? 0 : values[(low + 1) * stride] * (place - low));
  }

  std::vector<double> angles;
  int bins = 0;
  double centre = 0;
  int rows = 0;
  int columns = 0;
};

inline PlainPlane plane_of(const Array& array, std::size_t slice) {
  const Shape& shape = array.shape();
  PlainPlane plane(shape.angles * shape.columns);
  for (std::size_t n = 0; n < plane.size(); ++n)
    plane[n] = array(n / shape.columns, slice, n % shape.columns);
  return plane;
}

/// The norm of the difference over the norm of `expected`.
inline double plane_error(const PlainPlane& got, const PlainPlane& expected) {
  if (got.size() != expected.size()) return HUGE_VAL;
  const PlainPlane difference = got - expected;
  return std::sqrt((difference * difference).sum() / (expected * expected).sum());
}

}  // namespace sinoflow::testing
